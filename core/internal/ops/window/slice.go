package window

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"godali/core/internal/op"
	"godali/core/tensor"
)

// SliceInputs are the optional second and third inputs of an operator that takes SliceArgs.
var SliceInputs = []op.Input{
	{Name: "anchor", Optional: true, Place: op.OnHost, Doc: "The start of the slice on each of the axes."},
	{Name: "shape", Optional: true, Place: op.OnHost, Doc: "The extent of the slice on each of the axes."},
}

// SliceArgs gives a window by its coordinates on some axes.
var SliceArgs = []op.Arg{
	{Name: "axes", Type: op.Ints, Default: []int{1, 0}, PerSample: true,
		Doc: "The dimensions that the coordinates refer to. Negative ones count from the last; none means all."},
	{Name: "axis_names", Type: op.String, Default: "WH",
		Doc: "The dimensions that the coordinates refer to, by their letters in the layout. It excludes `axes`."},
	{Name: "start", Type: op.Ints, PerSample: true, Doc: "The first index on each axis."},
	{Name: "rel_start", Type: op.Floats, PerSample: true, Doc: "`start`, as a fraction of the sample's extent."},
	{Name: "end", Type: op.Ints, PerSample: true, Doc: "The index after the last on each axis."},
	{Name: "rel_end", Type: op.Floats, PerSample: true, Doc: "`end`, as a fraction of the sample's extent."},
	{Name: "shape", Type: op.Ints, PerSample: true, Doc: "The extent on each axis, in place of an end."},
	{Name: "rel_shape", Type: op.Floats, PerSample: true, Doc: "`shape`, as a fraction of the sample's extent."},
	{Name: "normalized_anchor", Type: op.Bool, Default: true,
		Doc: "Whether a floating-point anchor input is a fraction of the sample's extent."},
	{Name: "normalized_shape", Type: op.Bool, Default: true,
		Doc: "Whether a floating-point shape input is a fraction of the sample's extent."},
}

// Slice is the window of SliceArgs and SliceInputs.
type Slice struct {
	// start and stop name the arguments that are given, if any.
	start, stop string
}

// NewSlice checks the arguments of SliceArgs, and the number of inputs.
func NewSlice(args op.Args) (*Slice, error) {
	start, startErr := args.OneOf("start", "rel_start")
	stop, stopErr := args.OneOf("end", "rel_end", "shape", "rel_shape")
	_, axesErr := args.OneOf("axes", "axis_names")
	if err := errors.Join(startErr, stopErr, axesErr); err != nil {
		return nil, err
	}
	named := start != "" || stop != ""
	if named && args.Inputs > 1 {
		return nil, op.BadArg(max(start, stop), "cannot be given together with the anchor and shape inputs")
	}
	if !named && args.Inputs != 3 {
		return nil, errors.New(`needs both the anchor and shape inputs, or arguments such as "start" and "end"`)
	}
	axes := len(args.String("axis_names"))
	if args.Has("axes") {
		axes = len(args.Ints("axes"))
	}
	for _, name := range []string{start, stop} {
		if name == "" || args.PerSample(name) {
			continue
		}
		numbers := (&op.Context{Args: args}).Values(name).At(0)
		if err := checkCoordinates(name, numbers); err != nil {
			return nil, err
		}
		if len(numbers) > 1 && axes > 0 && !args.PerSample("axes") && len(numbers) != axes {
			return nil, op.BadArg(name, "has %d numbers for %d axes", len(numbers), axes)
		}
	}
	return &Slice{start, stop}, nil
}

func checkCoordinates(name string, numbers []float64) error {
	for _, number := range numbers {
		if !(math.Abs(number) <= maxCoordinate) || number < 0 && strings.HasSuffix(name, "shape") {
			return op.BadArg(name, "cannot be %v", number)
		}
	}
	return nil
}

// bound is one end of the slices of a batch.
type bound struct {
	name   string
	values op.Values
	// relative bounds are fractions of the extent; a length counts from the start.
	relative, length bool
	// positional bounds must have a number for each axis; named ones may have none, or one for all.
	positional bool
}

func namedBound(ctx *op.Context, name string) bound {
	if name == "" {
		return bound{}
	}
	return bound{name: name, values: ctx.Values(name),
		relative: strings.HasPrefix(name, "rel_"), length: strings.HasSuffix(name, "shape")}
}

func inputBound(ctx *op.Context, input int, name string) bound {
	batch := ctx.Inputs[input]
	return bound{name: name, values: op.Numbers(batch), length: name == "shape", positional: true,
		relative: batch.DType.IsFloat() && ctx.Args.Bool("normalized_"+name)}
}

func (b bound) of(i, axes int) ([]float64, error) {
	numbers := b.values.At(i)
	if len(numbers) != axes && (b.positional || len(numbers) > 1) {
		return nil, op.BadArg(b.name, "has %d numbers for %d axes", len(numbers), axes)
	}
	return numbers, checkCoordinates(b.name, numbers)
}

// at returns the number for an axis, and that number as a coordinate.
func (b bound) at(numbers []float64, axis, extent int) (number, coordinate float64) {
	number = numbers[min(axis, len(numbers)-1)]
	switch {
	case !b.relative:
		return number, number
	case b.positional:
		return number, number * float64(extent)
	}
	// DALI scales named fractions in single precision.
	return single(number), float64(float32(number) * float32(extent))
}

// Boxes returns the window of each sample.
func (s *Slice) Boxes(ctx *op.Context, shapes tensor.Shapes, layout string) (Boxes, error) {
	start, stop := namedBound(ctx, s.start), namedBound(ctx, s.stop)
	if len(ctx.Inputs) == 3 {
		start, stop = inputBound(ctx, 1, "anchor"), inputBound(ctx, 2, "shape")
	}
	dimsOf, err := ctx.Dims(shapes.Rank(), layout)
	if err != nil {
		return Boxes{}, err
	}
	boxes := wholeBoxes(shapes)
	return boxes, EachSample(ctx, shapes.Len(), func(i int) error {
		dims, err := dimsOf(i)
		if err != nil {
			return err
		}
		starts, startErr := start.of(i, len(dims))
		stops, stopErr := stop.of(i, len(dims))
		if err := errors.Join(startErr, stopErr); err != nil {
			return err
		}
		for axis, dim := range dims {
			extent := shapes.At(i)[dim]
			fraction, from, to := 0.0, 0.0, float64(extent)
			if len(starts) > 0 {
				fraction, from = start.at(starts, axis, extent)
			}
			if len(stops) > 0 {
				var number float64
				number, to = stop.at(stops, axis, extent)
				if stop.length && stop.relative && start.relative && len(starts) > 0 {
					to = (fraction + number) * float64(extent) // scaled once, so rounded once
				} else if stop.length {
					to += from
				}
			}
			if to < from || from < -maxCoordinate || to > maxCoordinate {
				return fmt.Errorf("the slice cannot go from %v to %v in dimension %d", from, to, dim)
			}
			anchor := int(math.Round(from))
			boxes.Anchors.At(i)[dim], boxes.Shapes.At(i)[dim] = anchor, int(math.Round(to))-anchor
		}
		return nil
	})
}

// Regions implements Picker.
func (s *Slice) Regions(ctx *op.Context, shapes tensor.Shapes) ([]op.Region, error) {
	boxes, err := s.Boxes(ctx, shapes, "HWC")
	if err != nil {
		return nil, err
	}
	return imageRegions(ctx, boxes, shapes)
}
