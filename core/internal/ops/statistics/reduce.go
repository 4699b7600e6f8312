// Package statistics holds the operators that measure samples, or adjust them by what they measure.
package statistics

import (
	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

var axesArgs = []op.Arg{
	{Name: "axes", Type: op.Ints, Doc: "The dimensions to reduce, all by default. Negative ones count from the last."},
	{Name: "axis_names", Type: op.String, Doc: "The same, as letters of the layout, such as `HW`."},
}

var ddofArg = op.Arg{Name: "ddof", Type: op.Int, Default: 0,
	Doc: "Is taken from the number of values before it divides the squared deviations. 1 gives the unbiased variance."}

func checkDdof(args op.Args) error {
	if args.Int("ddof") < 0 {
		return op.BadArg("ddof", "must not be negative, as %d is", args.Int("ddof"))
	}
	return nil
}

// axes marks the dimensions that are reduced.
type axes []bool

// chosenAxes reads the arguments "axes" and "axis_names". An empty list chooses none.
func chosenAxes(ctx *op.Context, input *op.Batch) (axes, error) {
	chosen := make(axes, input.Shapes.Rank())
	if given, _ := ctx.Args.OneOf("axes", "axis_names"); given != "" && len(ctx.Args.Ints("axes"))+len(ctx.Args.String("axis_names")) == 0 {
		return chosen, nil
	}
	dimsOf, err := ctx.Dims(len(chosen), input.Layout)
	if err != nil {
		return nil, err
	}
	dims, err := dimsOf(0)
	for _, dim := range dims {
		chosen[dim] = true
	}
	return chosen, err
}

func (a axes) others() (dims []int) {
	for dim, reduced := range a {
		if !reduced {
			dims = append(dims, dim)
		}
	}
	return dims
}

// count is the number of values that go into each result.
func (a axes) count(shape []int) float64 {
	count := 1.0
	for dim, extent := range shape {
		if a[dim] {
			count *= float64(extent)
		}
	}
	return count
}

// reduce returns 64-bit totals, with an extent of 1 on each reduced axis.
func (a axes) reduce(ctx *op.Context, reduction cudaops.Reduction, input *op.Batch) (*op.Batch, error) {
	shapes := input.Shapes.Only(a.others()...)
	for _, checked := range []tensor.Shapes{input.Shapes, shapes} {
		if err := cudaops.CheckElements(checked); err != nil {
			return nil, err
		}
	}
	sourceType, totalType := reduction.Types(input.DType)
	source, err := formula.Converted(ctx, input, sourceType)
	if err != nil {
		return nil, err
	}
	totals, err := ctx.NewBatch(ctx.Device, totalType, shapes, input.Layout)
	if err != nil {
		return nil, err
	}
	return totals, cudaops.Reduce(ctx.Queue(), reduction, sourceType, input.Shapes, a, source.Addrs, totals.Addrs)
}

// sumForMean is reduce with a sum that cannot wrap.
func (a axes) sumForMean(ctx *op.Context, input *op.Batch) (*op.Batch, error) {
	if input.DType.Size() == 8 {
		var err error
		if input, err = formula.Converted(ctx, input, tensor.Float64); err != nil {
			return nil, err
		}
	}
	return a.reduce(ctx, cudaops.Sum, input)
}

// squaredDeviations is reduce for the squares of the distances from a mean.
func (a axes) squaredDeviations(ctx *op.Context, input *op.Batch, mean *cudaops.Expr) (*op.Batch, error) {
	dtype := formula.Real(input.DType)
	deviation := formula.Of(input).Convert(dtype).With(cudaops.Subtract, mean.Convert(dtype))
	deviations, err := formula.Compute(ctx, deviation, input.Shapes, input.Layout)
	if err != nil {
		return nil, err
	}
	return a.reduce(ctx, cudaops.SumOfSquares, deviations)
}

// divided returns totals over a number for each sample, in float64.
func divided(ctx *op.Context, totals *op.Batch, divisor func(i int) float64) *cudaops.Expr {
	return formula.Of(totals).Convert(tensor.Float64).With(cudaops.Divide, formula.Scalars(ctx, tensor.Float64, divisor))
}
