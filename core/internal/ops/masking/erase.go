package masking

import (
	"fmt"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/strided"
	"godali/cudaops"
)

func init() {
	flag := func(name, doc string) op.Arg { return op.Arg{Name: name, Type: op.Bool, Default: false, Doc: doc} }
	op.Register(op.Schema{
		Name:    "erase",
		Doc:     "Fills boxes of each sample with a value. They span the dimensions that they do not name, and may reach outside.",
		Example: `images = fn.erase(images, anchor=(10, 20), shape=(50, 80), axis_names="HW", fill_value=(124, 116, 104))`,
		Inputs:  []op.Input{{Name: "input", Doc: "Samples of any shape and type."}},
		Outputs: []string{"erased"},
		Args: []op.Arg{
			{Name: "anchor", Type: op.Floats, PerSample: true, Doc: "The start on each axis of the first box, then of the second, and so on."},
			{Name: "shape", Type: op.Floats, PerSample: true, Doc: "The extents of the boxes, ordered as `anchor` is."},
			{Name: "axes", Type: op.Ints, Doc: "The dimensions that the coordinates refer to; by default all but the channels."},
			{Name: "axis_names", Type: op.String, Doc: "The same by their letters in the layout, in place of `axes`."},
			{Name: "fill_value", Type: op.Floats, Default: 0.0, PerSample: true, Doc: "A number for each channel, or one for all."},
			flag("centered_anchor", "Makes the anchors the centres of the boxes."),
			flag("normalized_anchor", "Makes the anchors fractions of the sample's extents."),
			flag("normalized_shape", "Makes the shapes fractions of the sample's extents."),
			flag("normalized", "Stands for both `normalized_anchor` and `normalized_shape`."),
		},
		New: op.Checked(op.Func(erase), op.Exclusive("axes", "axis_names"),
			op.Exclusive("normalized", "normalized_anchor"), op.Exclusive("normalized", "normalized_shape")),
	})
}

func erase(ctx *op.Context) (*op.Batch, error) {
	input, args := ctx.Inputs[0], ctx.Args
	dimsOf, err := ctx.Dims(input.Shapes.Rank(), input.Layout)
	if err != nil {
		return nil, err
	}
	dims, err := dimsOf(0)
	if err != nil {
		return nil, err
	}
	if !args.Has("axes") && !args.Has("axis_names") {
		dims = slices.DeleteFunc(dims, func(dim int) bool { return dim == strings.IndexByte(input.Layout, 'C') })
	}
	boxes, err := ctx.Finite("anchor", "shape")
	if err != nil {
		return nil, err
	}
	output, err := strided.Clone(ctx, input)
	if err != nil {
		return nil, err
	}
	filler, centered := strided.NewFiller(ctx, "fill_value", input.DType, input.Layout), args.Bool("centered_anchor")
	relativeAnchor := args.Bool("normalized") || args.Bool("normalized_anchor")
	relativeShape := args.Bool("normalized") || args.Bool("normalized_shape")
	return output, strided.Paint(ctx, output, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		anchors, shapes := boxes[0].At(i), boxes[1].At(i)
		if len(anchors) != len(shapes) || len(anchors) > 0 && (len(dims) == 0 || len(anchors)%len(dims) != 0) {
			return fmt.Errorf(`arguments "anchor" and "shape" have %d and %d numbers for boxes of %d axes`, len(anchors), len(shapes), len(dims))
		}
		fill, err := filler.For(i, target)
		for first := 0; first < len(anchors) && err == nil; first += len(dims) {
			box, part := target, fill
			for axis, dim := range dims {
				extent := target.Extents[dim]
				start, length := pixels(anchors[first+axis], extent, relativeAnchor), pixels(shapes[first+axis], extent, relativeShape)
				if centered {
					start -= length / 2
				}
				from := within(start, 0, extent)
				to := within(start+length, from, extent)
				box, part = box.Narrow(dim, from, to-from), part.Narrow(dim, from, to-from, target.Size)
			}
			copier.Fill(box, part)
		}
		return err
	})
}

// pixels works in single precision, which decides where DALI's edges fall.
func pixels(number float64, extent int, relative bool) float32 {
	if relative {
		return float32(float32(number) * float32(extent))
	}
	return float32(number)
}

func within(coordinate float32, low, high int) int {
	if !(float64(coordinate) > float64(low)) {
		return low
	}
	return int(min(float64(coordinate), float64(high)))
}
