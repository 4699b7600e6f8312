// Package filters holds the operators that compute each pixel from those around it.
package filters

import (
	"errors"
	"fmt"

	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
	"godali/cudaops"
)

var borders = map[string]cudaops.Border{
	"reflect_101": cudaops.Reflect101, "reflect101": cudaops.Reflect101, "reflect": cudaops.Reflect101,
	"reflect_1001": cudaops.Reflect1001, "reflect1001": cudaops.Reflect1001,
	"wrap": cudaops.Wrap, "clamp": cudaops.Clamp, "constant": cudaops.Constant, "const": cudaops.Constant, "fill": cudaops.Constant,
}

var onlyInside = map[string]bool{"same": false, "valid": true}

const spatialInputDoc = "Images or volumes, with any channels first or last, or sequences of them. " +
	"Without a layout, every dimension is spatial."

func init() {
	spatial.RegisterTwice(op.Schema{
		Name:    "filter",
		Doc:     "Correlates each channel with a filter: the weights are not flipped. Sums are float32.",
		Example: "edges = fn.filter(images, np.float32([[-1, 0, 1]]), dtype=types.FLOAT)",
		Inputs: []op.Input{
			{Name: "data", Doc: spatialInputDoc},
			{Name: "filter", Place: op.OnHost, Doc: "The weights, with a dimension for each spatial axis. `fn.per_frame` gives each frame its own."},
			{Name: "fill_value", Place: op.OnHost, Optional: true, Doc: "The scalar of a constant border, for each sample or frame; 0 by default."},
		},
		Outputs: []string{"filtered"},
		Args: []op.Arg{
			op.FrameArg("anchor", op.Ints, -1, "The index of the weight that lies over the output pixel, with -1 for the middle. "+
				"It does not count in the mode `valid`."),
			{Name: "border", Type: op.String, Default: "reflect_101", Doc: "What precedes `abcd`: `reflect_101` (`dcb`), " +
				"`reflect_1001` (`cba`), `wrap` (`bcd`), `clamp` (`aaa`) or `constant`."},
			{Name: "mode", Type: op.String, Default: "same",
				Doc: "`same` keeps the size. `valid` keeps the positions where the whole filter is within the input."},
			spatial.DTypeArg,
		},
		New: op.Checked(op.Func(filter), spatial.Choice("border", borders), spatial.Choice("mode", onlyInside)),
	})
}

// anchorIn returns the index in a window that an argument gives, where -1 is the middle.
func anchorIn(window [3]int, given [3]float64) (anchor [3]int, err error) {
	for axis, extent := range window {
		if given[axis] < -1 || given[axis] >= float64(extent) {
			return anchor, op.BadArg("anchor", "has %v, which is outside a window of %d", given[axis], extent)
		}
		if anchor[axis] = int(given[axis]); anchor[axis] < 0 {
			anchor[axis] = extent / 2
		}
	}
	return anchor, nil
}

// fillValues returns a function that reads the optional third input.
func fillValues(ctx *op.Context, images spatial.Images) (func(i, frame int) float32, error) {
	if len(ctx.Inputs) < 3 {
		return func(int, int) float32 { return 0 }, nil
	}
	fills, err := images.Parameter("fill_value", ctx.Inputs[2])
	if err != nil {
		return nil, err
	}
	for i := range fills.Len() {
		if from, to := fills.Span(i, 0); to-from != 1 && images.Frames(i) > 0 {
			return nil, errors.New(`input "fill_value" must be a scalar`)
		}
	}
	numbers := fills.Numbers()
	return func(i, frame int) float32 { return float32(spatial.Nearest(images.DType, numbers(i, frame)[0])) }, nil
}

func filter(ctx *op.Context) (*op.Batch, error) {
	images, err := framedImages(ctx)
	if err != nil {
		return nil, err
	}
	filters, err := images.Parameter("filter", ctx.Inputs[1])
	if err != nil {
		return nil, err
	}
	fillOf, err := fillValues(ctx, images)
	if err != nil {
		return nil, err
	}
	valid, border := onlyInside[ctx.Args.String("mode")], borders[ctx.Args.String("border")]
	shapes, err := images.Resized(ctx, func(i int, size []int) error { return fitFilter(size, filters.Shape(i), valid) })
	if err != nil {
		return nil, err
	}
	job, err := images.Start(ctx, ctx.Args.DTypeOr(images.DType), shapes)
	if err != nil {
		return nil, err
	}
	anchors, weightsOf := ctx.Values("anchor"), filters.Numbers()
	filterings, weights := make([]cudaops.Filtering, 0, images.Len()), []float32(nil)
	err = job.Each(func(part spatial.Part) error {
		i := part.Sample
		f := cudaops.Filtering{Source: part.Source, Target: part.Target, Window: [3]int{1, 1, 1}, Border: border, Fill: fillOf(i, part.Frame)}
		copy(f.Window[3-images.Axes:], filters.Shape(i))
		anchor, err := images.PerAxis("anchor", anchors.Frame(i, part.Frame), 0)
		if err == nil && !valid {
			f.Anchor, err = anchorIn(f.Window, anchor)
		}
		numbers := weightsOf(i, part.Frame)
		if from, _ := filters.Span(i, part.Frame); part.Channel == 0 && (part.Frame == 0 || from > 0) {
			for _, weight := range numbers {
				weights = append(weights, float32(weight))
			}
		}
		f.Weights = len(weights) - len(numbers)
		filterings = append(filterings, f)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := cudaops.FilterPlanes(ctx.Queue(), cudaops.WeightedSum, filterings, weights); err != nil {
		return nil, err
	}
	return job.Result()
}

// fitFilter checks a filter's shape, and shrinks the size to the valid positions if asked.
func fitFilter(size, filter []int, valid bool) error {
	if len(filter) != len(size) {
		return fmt.Errorf(`input "filter" has the shape %v, but the data has %d spatial axes`, filter, len(size))
	}
	weights := 1
	for axis, extent := range filter {
		if weights *= min(extent, maxWeights+1); weights == 0 || weights > maxWeights {
			return fmt.Errorf(`input "filter" has the shape %v, but must have from 1 to %d weights`, filter, maxWeights)
		}
		if valid && extent > size[axis] {
			return fmt.Errorf(`input "filter" has the shape %v, so it fits nowhere in the mode "valid"`, filter)
		}
		if valid {
			size[axis] -= extent - 1
		}
	}
	return nil
}

const maxWeights = 1 << 20
