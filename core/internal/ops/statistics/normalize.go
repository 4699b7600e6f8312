package statistics

import (
	"fmt"
	"math"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	given := func(name, what string) op.Arg {
		return op.Arg{Name: name, Type: op.Floats, PerSample: true, Doc: "The " + what + ", which is measured if it is not given: " +
			"a scalar, or a tensor with the input's dimensions that broadcasts to it. Without `axes`, its extents of 1 are the axes."}
	}
	op.Register(op.Schema{
		Name:    "normalize",
		Doc:     "Computes `scale * (input - mean) / stddev + shift`. Where the measured deviation is 0, the result is `shift`.",
		Example: `images = fn.normalize(images, axis_names="HW")`,
		Inputs:  []op.Input{{Name: "input", Doc: "Samples of any shape."}},
		Outputs: []string{"normalized"},
		Args: append([]op.Arg{
			given("mean", "mean"), given("stddev", "standard deviation"), ddofArg,
			{Name: "batch", Type: op.Bool, Default: false, Doc: "Measures over the whole batch, whose samples must agree in the other dimensions."},
			{Name: "epsilon", Type: op.Float, Default: 0.0, Doc: "Is added to the variance."},
			{Name: "scale", Type: op.Float, Default: 1.0, Doc: "The output's standard deviation."},
			{Name: "shift", Type: op.Float, Default: 0.0, Doc: "The output's mean."},
			{Name: "dtype", Type: op.DataType, Default: tensor.Float32, Doc: "The output's type. Integers are rounded and saturate."},
		}, axesArgs...),
		New: op.Checked(formula.Head(normalize), op.Exclusive("axes", "axis_names"), checkDdof),
	})
}

// givenStatistic returns the argument "mean" or "stddev", or nil if it is absent. A tensor takes the
// dimensions that it varies in off the axes, unless the user chose those.
func givenStatistic(ctx *op.Context, name string, over axes) (*cudaops.Expr, error) {
	if !ctx.Args.Has(name) {
		return nil, nil
	}
	input, chosen := ctx.Inputs[0], ctx.Args.Has("axes") || ctx.Args.Has("axis_names")
	values, err := ctx.Within(name, -op.Largest, op.Largest)
	if err != nil {
		return nil, err
	}
	operand := cudaops.Operand{Shapes: input.Shapes.Only(), Addrs: make([]uintptr, input.Len()), Host: []byte{}}
	for i := range input.Len() {
		operand.Addrs[i] = uintptr(len(operand.Host))
		operand.Host = op.AppendNumber(operand.Host, tensor.Float32, values.At(i)...)
		if len(values.At(i)) == 1 {
			continue
		}
		shape := values.Shape(i)
		if !ctx.Args.PerSample(name) || ctx.Args.Bool("batch") {
			return nil, op.BadArg(name, `must be one number if it is a constant, or "batch" is set`)
		}
		fits := len(shape) == len(over)
		for dim := 0; fits && dim < len(over); dim++ {
			over[dim] = over[dim] && (chosen || shape[dim] == 1)
			fits = shape[dim] == 1 || shape[dim] == input.Shapes.At(i)[dim] && !over[dim]
		}
		if !fits {
			return nil, op.BadArg(name, "has the shape %v, which does not suit the axes of sample %d, of shape %v", shape, i, input.Shapes.At(i))
		}
		copy(operand.Shapes.At(i), shape)
	}
	return cudaops.Load(tensor.Float32, operand), nil
}

// pooled returns totals over the number of their values less ddof, or 0 if that leaves none. With the
// argument "batch", all samples count as one.
func pooled(ctx *op.Context, totals *op.Batch, over axes, ddof int) (*cudaops.Expr, error) {
	counts, all := make([]float64, ctx.Len()), 0.0
	for i := range counts {
		counts[i] = over.count(ctx.Inputs[0].Shapes.At(i))
		all += counts[i]
	}
	if ctx.Args.Bool("batch") && ctx.Len() > 0 {
		if !totals.Shapes.Uniform() {
			return nil, fmt.Errorf(`with "batch", the samples must have equal extents in the dimensions %v`, over.others())
		}
		stacked := &op.Batch{DType: totals.DType, Shapes: tensor.UniformShapes(1, ctx.Len(), totals.Shapes.Volume(0)), Addrs: totals.Addrs[:1]}
		joint, err := axes{true, false}.reduce(ctx, cudaops.Sum, stacked)
		if err != nil {
			return nil, err
		}
		totals = &op.Batch{DType: joint.DType, Shapes: totals.Shapes, Addrs: slices.Repeat(joint.Addrs, ctx.Len())}
		counts = slices.Repeat([]float64{all}, ctx.Len())
	}
	return divided(ctx, totals, func(i int) float64 {
		if counts[i] <= float64(ddof) {
			return math.Inf(1)
		}
		return counts[i] - float64(ddof)
	}), nil
}

// settled computes a statistic once, and not for each element that it is broadcast to.
func settled(ctx *op.Context, statistic *cudaops.Expr, shapes tensor.Shapes) (*cudaops.Expr, error) {
	computed, err := formula.Compute(ctx, statistic.Convert(formula.Real(ctx.Inputs[0].DType)), shapes, "")
	if err != nil {
		return nil, err
	}
	return formula.Of(computed), nil
}

func measuredMean(ctx *op.Context, over axes) (*cudaops.Expr, error) {
	totals, err := over.sumForMean(ctx, ctx.Inputs[0])
	if err != nil {
		return nil, err
	}
	mean, err := pooled(ctx, totals, over, 0)
	if err != nil {
		return nil, err
	}
	return settled(ctx, mean, totals.Shapes)
}

// measuredGain returns what multiplies the distances from the mean.
func measuredGain(ctx *op.Context, over axes, mean, scale, epsilon *cudaops.Expr) (*cudaops.Expr, error) {
	totals, err := over.squaredDeviations(ctx, ctx.Inputs[0], mean)
	if err != nil {
		return nil, err
	}
	variance, err := pooled(ctx, totals, over, ctx.Args.Int("ddof"))
	if err != nil {
		return nil, err
	}
	zero, stddev := cudaops.Integer(tensor.Float64, 0), variance.With(cudaops.Add, epsilon.Convert(tensor.Float64)).Apply(cudaops.Sqrt)
	return settled(ctx, stddev.With(cudaops.Equal, zero).Select(zero, scale.Convert(tensor.Float64).With(cudaops.Divide, stddev)), totals.Shapes)
}

func normalize(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	over, err := chosenAxes(ctx, input)
	if err != nil {
		return nil, err
	}
	if _, err := ctx.Finite("scale", "shift"); err != nil {
		return nil, err
	}
	if _, err := ctx.Within("epsilon", 0, op.Largest); err != nil {
		return nil, err
	}
	mean, err := givenStatistic(ctx, "mean", over)
	if err != nil {
		return nil, err
	}
	stddev, err := givenStatistic(ctx, "stddev", over)
	if err == nil && mean == nil {
		mean, err = measuredMean(ctx, over)
	}
	if err != nil {
		return nil, err
	}
	scale, epsilon := cudaops.Float(ctx.Args.Float("scale")), cudaops.Float(ctx.Args.Float("epsilon"))
	var gain *cudaops.Expr
	switch {
	case stddev == nil:
		if gain, err = measuredGain(ctx, over, mean, scale, epsilon); err != nil {
			return nil, err
		}
	case ctx.Args.Float("epsilon") > 0:
		gain = scale.With(cudaops.Divide, stddev.With(cudaops.Multiply, stddev).With(cudaops.Add, epsilon).Apply(cudaops.Sqrt))
	default:
		gain = scale.With(cudaops.Divide, stddev)
	}
	working := formula.Real(input.DType)
	result := formula.Of(input).Convert(working).With(cudaops.Subtract, mean.Convert(working)).
		With(cudaops.Multiply, gain.Convert(working)).With(cudaops.Add, cudaops.Float(ctx.Args.Float("shift")).Convert(working))
	return formula.Result(ctx, result.Convert(ctx.Args.DTypeOr(tensor.Float32)), input.Shapes, input.Layout)
}
