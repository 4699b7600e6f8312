package random

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/rng"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "random.uniform",
		Doc:     "Draws numbers evenly from an interval, or from a list.",
		Example: "angle = fn.random.uniform(range=[-30, 30])",
		Inputs:  shapeLike,
		Outputs: []string{"numbers"},
		Args: []op.Arg{
			{Name: "range", Type: op.Floats, Default: []float64{-1, 1}, PerSample: true,
				Doc: "The interval's start, which is included, and its end, which is not. " +
					"Rounding to an integer dtype can reach the end."},
			{Name: "values", Type: op.Floats, PerSample: true,
				Doc: "The numbers to choose from, in place of range."},
			shapeArg,
			{Name: "dtype", Type: op.DataType,
				Doc: "FLOAT, which is the default, FLOAT64 or an integer type. Integers are rounded and saturate."},
			op.SeedArg,
		},
		New: newUniform,
	})
}

var uniformTypes = []tensor.DType{
	tensor.Float32, tensor.Float64, tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64,
	tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64,
}

func newUniform(args op.Args) (op.Operator, error) {
	name, check, distribution := "range", checkRange, continuous
	if args.Has("values") {
		if args.Has("range") {
			return nil, op.BadArg("values", `cannot be used with "range"`)
		}
		name, check, distribution = "values", checkValues, discrete
	}
	if !args.PerSample(name) {
		if err := check(args.Floats(name)); err != nil {
			return nil, err
		}
	}
	return newGenerator(args, uniformTypes, distribution)
}

func checkRange(ends []float64) error {
	if len(ends) != 2 || !(ends[0] < ends[1]) || math.IsInf(ends[1]-ends[0], 0) {
		return op.BadArg("range", "must be a finite start and a larger end, not %v", ends[:min(len(ends), 8)])
	}
	return nil
}

func checkValues(values []float64) error {
	if len(values) == 0 {
		return op.BadArg("values", "is empty")
	}
	return nil
}

func continuous(ctx *op.Context, dtype tensor.DType) (func(int, *rng.Stream) float64, error) {
	ranges, err := checkSamples(ctx, "range", checkRange)
	return func(i int, stream *rng.Stream) float64 {
		start, end := ranges.At(i)[0], ranges.At(i)[1]
		value := math.FMA(stream.Float64(), end-start, start)
		// Rounding must not carry a number to the excluded end.
		if dtype == tensor.Float32 && float32(value) >= float32(end) {
			return float64(math.Nextafter32(float32(end), float32(start)))
		}
		if value >= end {
			return math.Nextafter(end, start)
		}
		return value
	}, err
}

func discrete(ctx *op.Context, _ tensor.DType) (func(int, *rng.Stream) float64, error) {
	values, err := checkSamples(ctx, "values", checkValues)
	return func(i int, stream *rng.Stream) float64 {
		choices := values.At(i)
		return choices[stream.IntN(len(choices))]
	}, err
}
