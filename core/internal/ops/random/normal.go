package random

import (
	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "random.normal",
		Doc:     "Draws numbers from a normal distribution.",
		Example: "shift = fn.random.normal(stddev=4, shape=[2])",
		Inputs:  shapeLike,
		Outputs: []string{"numbers"},
		Args: []op.Arg{
			{Name: "mean", Type: op.Float, Default: 0.0, PerSample: true, Doc: "The distribution's mean."},
			{Name: "stddev", Type: op.Float, Default: 1.0, PerSample: true, Doc: "Its standard deviation."},
			shapeArg,
			{Name: "dtype", Type: op.DataType, Doc: "The output's type; FLOAT by default. Integers are rounded and saturate."},
			op.SeedArg,
		},
		New: op.Checked(formula.Head(normal), checkShape(0)),
	})
}

// normal draws on the operator's device, as it is often asked for whole images.
func normal(ctx *op.Context) (*op.Batch, error) {
	shapes, err := outputShapes(ctx, 0)
	if err != nil {
		return nil, err
	}
	dtype := ctx.Args.DTypeOr(tensor.Float32)
	numbers, err := formula.Gaussian(ctx, formula.Real(dtype), shapes)
	if err != nil {
		return nil, err
	}
	return formula.Result(ctx, numbers.Convert(dtype), shapes, "")
}
