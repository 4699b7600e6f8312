package copying

import (
	"errors"
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/strided"
	"godali/core/internal/ops/window"
	"godali/cudaops"
)

func init() {
	op.Register(op.Schema{
		Name:    "pad",
		Doc:     "Extends samples at the end of some dimensions, by default to the largest extent in the batch.",
		Example: "boxes = fn.pad(boxes, axes=0, fill_value=-1)",
		Inputs:  []op.Input{anyInput},
		Outputs: []string{"padded"},
		Args: []op.Arg{
			{Name: "axes", Type: op.Ints, PerSample: true, Doc: "The dimensions to pad; all by default. Negative ones count from the last."},
			{Name: "axis_names", Type: op.String, Doc: "The same by their letters in the layout, in place of `axes`."},
			{Name: "shape", Type: op.Ints, PerSample: true,
				Doc: "The least extent on each axis. -1 stands for the largest in the batch, and 1 leaves all to `align`."},
			{Name: "align", Type: op.Ints, PerSample: true, Doc: "Rounds the extents up to multiples: a number for each axis, or one for all."},
			{Name: "fill_value", Type: op.Float, Default: 0.0, PerSample: true, Doc: "The value of the new elements."},
		},
		New: op.Checked(op.Func(pad), op.Exclusive("axes", "axis_names")),
	})
}

func pad(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	dimsOf, dimsErr := ctx.Dims(input.Shapes.Rank(), input.Layout)
	least, shapeErr := ctx.Within("shape", -1, math.MaxInt32)
	align, alignErr := ctx.Within("align", 1, math.MaxInt32)
	if err := errors.Join(dimsErr, shapeErr, alignErr); err != nil {
		return nil, err
	}
	shapes, largest := input.Shapes.Clone(), make([]int, input.Shapes.Rank())
	for i := range shapes.Len() {
		for d, extent := range shapes.At(i) {
			largest[d] = max(largest[d], extent)
		}
	}
	err := window.EachSample(ctx, shapes.Len(), func(i int) error {
		dims, err := dimsOf(i)
		extents, multiples := least.At(i), align.At(i)
		switch {
		case err != nil:
			return err
		case len(extents) > 0 && len(extents) != len(dims):
			return op.BadArg("shape", "has %d numbers for %d axes", len(extents), len(dims))
		case len(multiples) > 1 && len(multiples) != len(dims):
			return op.BadArg("align", "has %d numbers for %d axes", len(multiples), len(dims))
		}
		for axis, dim := range dims {
			extent, multiple := largest[dim], 1
			if len(extents) > 0 && extents[axis] > 0 {
				extent = max(int(extents[axis]), shapes.At(i)[dim])
			}
			if len(multiples) > 0 {
				multiple = int(multiples[min(axis, len(multiples)-1)])
			}
			shapes.At(i)[dim] = (extent + multiple - 1) / multiple * multiple
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	filler, origin := strided.NewFiller(ctx, "fill_value", input.DType, input.Layout), make([]int, shapes.Rank())
	return strided.Build(ctx, input.DType, shapes, input.Layout, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		return filler.Window(copier, i, target, strided.View(input, i), origin)
	})
}
