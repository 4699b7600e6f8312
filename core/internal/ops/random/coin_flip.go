package random

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/rng"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "random.coin_flip",
		Doc:     "Draws 1 with a given probability, and 0 otherwise.",
		Example: "mirror = fn.random.coin_flip(probability=0.5)",
		Inputs:  shapeLike,
		Outputs: []string{"flips"},
		Args: []op.Arg{
			{Name: "probability", Type: op.Float, Default: 0.5, PerSample: true,
				Doc: "The chance of a 1. Values beyond 0 and 1 count as those limits."},
			shapeArg,
			{Name: "dtype", Type: op.DataType, Doc: "INT32, which is the default, UINT8 or BOOL."},
			op.SeedArg,
		},
		New: func(args op.Args) (op.Operator, error) {
			if err := checkProbability([]float64{args.Float("probability")}); err != nil {
				return nil, err
			}
			return newGenerator(args, []tensor.DType{tensor.Int32, tensor.Uint8, tensor.Bool}, bernoulli)
		},
	})
}

func checkProbability(probability []float64) error {
	if math.IsNaN(probability[0]) {
		return op.BadArg("probability", "must be a number, not NaN")
	}
	return nil
}

func bernoulli(ctx *op.Context, _ tensor.DType) (func(int, *rng.Stream) float64, error) {
	probability, err := checkSamples(ctx, "probability", checkProbability)
	return func(i int, stream *rng.Stream) float64 {
		if stream.Float64() < probability.Scalar(i) {
			return 1
		}
		return 0
	}, err
}
