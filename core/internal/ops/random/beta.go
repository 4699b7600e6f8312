package random

import (
	"errors"

	"godali/core/internal/op"
	"godali/core/internal/rng"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "random.beta",
		Doc:     "Draws numbers from 0 to 1 from a beta distribution.",
		Example: "weight = fn.random.beta(alpha=0.2, beta=0.2)",
		Inputs:  shapeLike,
		Outputs: []string{"numbers"},
		Args: []op.Arg{
			{Name: "alpha", Type: op.Float, Default: 1.0, PerSample: true, Doc: "Above 0. A larger one favours 1."},
			{Name: "beta", Type: op.Float, Default: 1.0, PerSample: true, Doc: "Above 0. A larger one favours 0."},
			shapeArg,
			{Name: "dtype", Type: op.DataType, Doc: "FLOAT, which is the default, or FLOAT64."},
			op.SeedArg,
		},
		New: func(args op.Args) (op.Operator, error) {
			return newGenerator(args, []tensor.DType{tensor.Float32, tensor.Float64}, betaDistribution)
		},
	})
}

func betaDistribution(ctx *op.Context, _ tensor.DType) (func(int, *rng.Stream) float64, error) {
	alpha, alphaErr := ctx.Within("alpha", rng.LeastShape, op.Largest)
	beta, betaErr := ctx.Within("beta", rng.LeastShape, op.Largest)
	return func(i int, stream *rng.Stream) float64 {
		return stream.Beta(alpha.Scalar(i), beta.Scalar(i))
	}, errors.Join(alphaErr, betaErr)
}
