package spatial

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"godali/core/internal/op"
)

// Parameter is an input that has a value for each sample, or if its layout starts with F, for each
// frame.
type Parameter struct {
	*op.Batch
	// framed is 1 if the first dimension counts frames.
	framed int
}

// Parameter checks the frames of the named input against those of the images.
func (m Images) Parameter(name string, batch *op.Batch) (Parameter, error) {
	if !strings.HasPrefix(batch.Layout, "F") {
		return Parameter{batch, 0}, nil
	}
	if !strings.HasPrefix(m.Layout, "F") {
		return Parameter{}, fmt.Errorf("input %q has a value for each frame, but the layout %q does not start with F", name, m.Layout)
	}
	for i := range batch.Len() {
		if frames := batch.Shapes.At(i)[0]; frames != 1 && frames != m.Frames(i) {
			return Parameter{}, fmt.Errorf("input %q has %d values for the %d frames of sample %d", name, frames, m.Frames(i), i)
		}
	}
	return Parameter{batch, 1}, nil
}

// Shape is that of one value in sample i.
func (p Parameter) Shape(i int) []int { return p.Shapes.At(i)[p.framed:] }

// Span returns the elements of sample i that are a frame's value.
func (p Parameter) Span(i, frame int) (from, to int) {
	size := p.Shapes.Volume(i)
	if p.framed == 0 || p.Shapes.At(i)[0] == 1 {
		return 0, size
	}
	size /= p.Shapes.At(i)[0]
	return frame * size, (frame + 1) * size
}

// Addr is where a frame's value starts.
func (p Parameter) Addr(i, frame int) uintptr {
	from, _ := p.Span(i, frame)
	return p.Addrs[i] + uintptr(from*p.DType.Size())
}

// Numbers returns a function that reads the values of a parameter on the host.
func (p Parameter) Numbers() func(i, frame int) []float64 {
	numbers := op.Numbers(p.Batch)
	return func(i, frame int) []float64 {
		from, to := p.Span(i, frame)
		return numbers.At(i)[from:to]
	}
}

// PerAxis spreads an argument's numbers, one for all axes or one for each, over depth, height and
// width. Axes that the images lack get the last parameter.
func (m Images) PerAxis(name string, numbers []float64, absent float64) ([3]float64, error) {
	spread := [3]float64{absent, absent, absent}
	if len(numbers) != 1 && len(numbers) != m.Axes {
		return spread, op.BadArg(name, "must have 1 or %d values, not %d", m.Axes, len(numbers))
	}
	for axis := range m.Axes {
		spread[3-m.Axes+axis] = numbers[axis%len(numbers)]
	}
	return spread, nil
}

// Choice is the check that a string argument is one of the options' keys.
func Choice[T any](name string, options map[string]T) func(op.Args) error {
	return func(args op.Args) error {
		if _, known := options[args.String(name)]; !known {
			return op.BadArg(name, "must be one of %q, not %.60q", slices.Sorted(maps.Keys(options)), args.String(name))
		}
		return nil
	}
}
