package copying

import (
	"errors"
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/strided"
	"godali/cudaops"
)

func init() {
	op.Register(op.Schema{
		Name:    "paste",
		Doc:     "Puts each image on a larger canvas of one colour.",
		Example: "images = fn.paste(images, ratio=2, paste_x=0.3, paste_y=0.7, fill_value=(124, 116, 104))",
		Inputs:  []op.Input{{Name: "input", Doc: "Images of any type, laid out HWC."}},
		Outputs: []string{"canvas"},
		Args: []op.Arg{
			{Name: "ratio", Type: op.Float, Required: true, PerSample: true, Doc: "The canvas's size over the image's; 1 or more."},
			{Name: "min_canvas_size", Type: op.Float, Default: 0.0, PerSample: true, Doc: "The least height and width of the canvas."},
			{Name: "paste_x", Type: op.Float, Default: 0.5, PerSample: true, Doc: "Where the image lies, from 0 (left) to 1 (right)."},
			{Name: "paste_y", Type: op.Float, Default: 0.5, PerSample: true, Doc: "Where the image lies, from 0 (top) to 1 (bottom)."},
			{Name: "fill_value", Type: op.Ints, Required: true, Doc: "The colour: a number for each channel, or one for all."},
			{Name: "n_channels", Type: op.Int, Doc: "The number of channels, which is checked if it is given."},
		},
		New: op.Checked(op.Func(paste)),
	})
}

func paste(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	layout, layoutErr := op.LayoutOf(input, "HWC")
	ratio, ratioErr := ctx.Within("ratio", 1, 1<<20)
	least, leastErr := ctx.Within("min_canvas_size", 0, math.MaxInt32)
	y, yErr := ctx.Within("paste_y", 0, 1)
	x, xErr := ctx.Within("paste_x", 0, 1)
	if err := errors.Join(layoutErr, ratioErr, leastErr, yErr, xErr); err != nil {
		return nil, err
	}
	shapes := input.Shapes.Clone()
	for i := range shapes.Len() {
		for d, extent := range shapes.At(i)[:2] {
			shapes.At(i)[d] = max(scaled(ratio.Scalar(i), extent), int(least.Scalar(i)), extent)
		}
	}
	filler := strided.NewFiller(ctx, "fill_value", input.DType, layout)
	return strided.Build(ctx, input.DType, shapes, layout, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		source := strided.View(input, i)
		if channels := ctx.Args.Int("n_channels"); ctx.Args.Has("n_channels") && channels != source.Extents[2] {
			return op.BadArg("n_channels", "is %d, but the image has %d", channels, source.Extents[2])
		}
		anchor := [3]int{-scaled(y.Scalar(i), target.Extents[0]-source.Extents[0]), -scaled(x.Scalar(i), target.Extents[1]-source.Extents[1])}
		return filler.Window(copier, i, target, source, anchor[:])
	})
}

// scaled multiplies in single precision and truncates, as DALI does.
func scaled(factor float64, extent int) int { return int(float32(factor) * float32(extent)) }
