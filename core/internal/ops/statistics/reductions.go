package statistics

import (
	"fmt"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

// reducer gives the results, with an extent of 1 on the reduced axes.
type reducer func(ctx *op.Context, input *op.Batch, over axes) (*cudaops.Expr, error)

func init() {
	register := func(name, doc string, compute reducer, extra ...op.Arg) {
		schema := op.Schema{
			Name: "reductions." + name, Doc: doc,
			Example: fmt.Sprintf(`per_channel = fn.reductions.%s(images, axis_names="HW")`, name),
			Inputs:  []op.Input{{Name: "input", Doc: "Samples of any shape."}},
			Outputs: []string{"reduced"},
			Args: slices.Concat(axesArgs, extra,
				[]op.Arg{{Name: "keep_dims", Type: op.Bool, Default: false, Doc: "Keeps the reduced dimensions, with an extent of 1."}}),
			New: op.Checked(op.Func(compute.run), op.Exclusive("axes", "axis_names")),
		}
		if schema.Arg("ddof") != nil {
			schema.Example = fmt.Sprintf("spread = fn.reductions.%s(images, fn.reductions.mean(images))", name)
			schema.Inputs = []op.Input{{Name: "data", Doc: "Samples of any shape."},
				{Name: "mean", Doc: "A scalar, or the mean of each result's values, with or without the reduced dimensions."}}
			schema.New = op.Checked(op.Func(compute.run), op.Exclusive("axes", "axis_names"), checkDdof)
		}
		op.Register(schema)
	}
	realType := op.Arg{Name: "dtype", Type: op.DataType, Doc: "The output's type: by default float32, or float64 for that input."}
	register("min", "Finds the least value along axes, passing over NaN.", extreme(cudaops.Minimum))
	register("max", "Finds the greatest value along axes, passing over NaN.", extreme(cudaops.Maximum))
	register("sum", "Adds the values along axes.", sum, op.Arg{Name: "dtype", Type: op.DataType,
		Doc: "The output's type: by default that of floats, and 64 bits for integers. Sums of integers wrap."})
	register("mean", "Averages the values along axes.", mean, realType)
	register("mean_square", "Averages the squares of the values along axes.", meanSquare(false), realType)
	register("rms", "Takes the root of the mean square along axes.", meanSquare(true), realType)
	register("variance", "Averages the squared distances from a mean along axes.", variance(false), ddofArg)
	register("std_dev", "Takes the root of the variance along axes.", variance(true), ddofArg)
}

func (compute reducer) run(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	over, err := chosenAxes(ctx, input)
	if err != nil {
		return nil, err
	}
	results, err := compute(ctx, input, over)
	if err != nil {
		return nil, err
	}
	kept := over.others()
	output, err := formula.Compute(ctx, results, input.Shapes.Only(kept...), input.Layout)
	if err != nil || ctx.Args.Bool("keep_dims") {
		return output, err
	}
	output.Shapes, output.Layout = input.Shapes.Map(len(kept), func(_ int, from, to []int) {
		for n, dim := range kept {
			to[n] = from[dim]
		}
	}), ""
	for n := 0; n < len(kept) && input.Layout != ""; n++ {
		output.Layout += input.Layout[kept[n]:][:1]
	}
	return output, nil
}

func extreme(reduction cudaops.Reduction) reducer {
	return func(ctx *op.Context, input *op.Batch, over axes) (*cudaops.Expr, error) {
		totals, err := over.reduce(ctx, reduction, input)
		if err != nil {
			return nil, err
		}
		if input.DType == tensor.Bool {
			return formula.Of(totals).Convert(tensor.Uint8).Convert(tensor.Bool), nil
		}
		return formula.Of(totals).Convert(input.DType), nil
	}
}

func sum(ctx *op.Context, input *op.Batch, over axes) (*cudaops.Expr, error) {
	dtype := tensor.Uint64
	if input.DType.IsFloat() {
		dtype = input.DType
	} else if input.DType.IsSigned() {
		dtype = tensor.Int64
	}
	var totals *op.Batch
	var err error
	if dtype = ctx.Args.DTypeOr(dtype); dtype.IsFloat() {
		totals, err = over.sumForMean(ctx, input)
	} else {
		totals, err = over.reduce(ctx, cudaops.Sum, input)
	}
	if err != nil {
		return nil, err
	}
	if totals.DType.IsFloat() || dtype.IsFloat() || dtype == tensor.Bool {
		return formula.Of(totals).Convert(dtype), nil
	}
	// The first bytes of a total are what it wraps to.
	return cudaops.Load(dtype, cudaops.Operand{Shapes: totals.Shapes, Step: 8 / dtype.Size(), Addrs: totals.Addrs}), nil
}

func realTypeOf(ctx *op.Context, input *op.Batch) tensor.DType {
	if input.DType == tensor.Float64 {
		return ctx.Args.DTypeOr(tensor.Float64)
	}
	return ctx.Args.DTypeOr(tensor.Float32)
}

// average divides totals by the number of their values, less ddof.
func average(ctx *op.Context, totals *op.Batch, over axes, ddof int, root bool) *cudaops.Expr {
	input := ctx.Inputs[0]
	result := divided(ctx, totals, func(i int) float64 { return max(over.count(input.Shapes.At(i))-float64(ddof), 0) })
	if root {
		result = result.Apply(cudaops.Sqrt)
	}
	return result.Convert(realTypeOf(ctx, input))
}

func mean(ctx *op.Context, input *op.Batch, over axes) (*cudaops.Expr, error) {
	totals, err := over.sumForMean(ctx, input)
	if err != nil {
		return nil, err
	}
	return average(ctx, totals, over, 0, false), nil
}

func meanSquare(root bool) reducer {
	return func(ctx *op.Context, input *op.Batch, over axes) (*cudaops.Expr, error) {
		totals, err := over.reduce(ctx, cudaops.SumOfSquares, input)
		if err != nil {
			return nil, err
		}
		return average(ctx, totals, over, 0, root), nil
	}
}

func variance(root bool) reducer {
	return func(ctx *op.Context, input *op.Batch, over axes) (*cudaops.Expr, error) {
		means := *ctx.Inputs[1]
		means.Shapes = input.Shapes.Only(over.others()...)
		for i := range input.Len() {
			given, wanted := ctx.Inputs[1].Shapes, means.Shapes.At(i)
			if given.Volume(i) == 1 {
				for dim := range wanted {
					wanted[dim] = 1
				}
			} else if !slices.Equal(squeezed(given.At(i)), squeezed(wanted)) {
				return nil, fmt.Errorf(`input "mean" has the shape %v for sample %d, but must be a scalar or like %v`, given.At(i), i, wanted)
			}
		}
		totals, err := over.squaredDeviations(ctx, input, formula.Of(&means))
		if err != nil {
			return nil, err
		}
		return average(ctx, totals, over, ctx.Args.Int("ddof"), root), nil
	}
}

func squeezed(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(extent int) bool { return extent == 1 })
}
