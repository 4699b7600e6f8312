// Package color holds the operators that change the colours of pixels.
package color

import (
	"cmp"
	"fmt"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
)

var dtypeArg = op.Arg{Name: "dtype", Type: op.DataType,
	Doc: "The output's type; the input's by default. Values are not rescaled, and integers are rounded and saturate."}

// fullRange is the value of white.
func fullRange(dtype tensor.DType) float64 {
	if dtype.IsFloat() {
		return 1
	}
	_, high := dtype.Range()
	return float64(high)
}

// halfRange is the value of middle grey.
func halfRange(dtype tensor.DType) float64 {
	if dtype.IsFloat() {
		return 0.5
	}
	return (fullRange(dtype) + 1) / 2
}

// layoutOf names the dimensions of an input that has no layout, if it can.
func layoutOf(input *op.Batch, known ...string) string {
	assumed, _ := op.LayoutOf(input, known...)
	return cmp.Or(input.Layout, assumed)
}

// requireChannels checks that the last dimension is that many channels.
func requireChannels(ctx *op.Context, input *op.Batch, channels int) error {
	last := input.Shapes.Rank() - 1
	if last < 0 || input.Layout != "" && input.Layout[last] != 'C' {
		return fmt.Errorf("the input's last dimension must be its channels, but its layout is %q", input.Layout)
	}
	return window.EachSample(ctx, input.Len(), func(i int) error {
		if shape := input.Shapes.At(i); shape[last] != channels {
			return fmt.Errorf("the sample of shape %v must have %d channels", shape, channels)
		}
		return nil
	})
}

// optional returns a function that reads those of the arguments that the operator has, and gives
// the neutral value for one that is absent.
func optional(ctx *op.Context, names ...string) (func(n, i, frame int, neutral float64) float64, error) {
	values := make([]op.Values, len(names))
	for n, name := range names {
		if !ctx.Args.Has(name) {
			continue
		}
		var err error
		if values[n], err = ctx.Within(name, -op.Largest, op.Largest); err != nil {
			return nil, err
		}
	}
	return func(n, i, frame int, neutral float64) float64 {
		if numbers := values[n].Frame(i, frame); len(numbers) > 0 {
			return numbers[0]
		}
		return neutral
	}, nil
}
