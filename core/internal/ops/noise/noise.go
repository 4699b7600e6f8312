// Package noise holds the operators that disturb each element at random.
package noise

import (
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	register := func(name, doc, example string, run formula.Link, args ...op.Arg) {
		op.Register(op.Schema{
			Name: "noise." + name, Doc: doc, Example: "images = fn.noise." + name + "(images, " + example + ")",
			Inputs:  []op.Input{{Name: "input", Doc: "Samples of any shape and type, which the output keeps."}},
			Outputs: []string{"noisy"},
			Args:    append(args, op.SeedArg),
			New:     op.Checked(run),
		})
	}
	number := func(name string, value any, doc string) op.Arg {
		return op.Arg{Name: name, Type: op.Float, Default: value, PerSample: true, Doc: doc}
	}
	register("gaussian", "Adds normally distributed noise.", "stddev=20", gaussian,
		number("mean", 0.0, "The mean of the noise."), number("stddev", 1.0, "Its standard deviation."))
	register("shot", "Replaces each value by `factor` times a Poisson count, whose mean is the value over `factor`.",
		"factor=10", shot, number("factor", 20.0, "What one event is worth. 0 changes nothing."))
	register("salt_and_pepper", "Sets random pixels to one of two extreme values.", "prob=0.1", saltAndPepper,
		number("prob", 0.05, "The chance that a pixel is replaced."),
		number("salt_vs_pepper", 0.5, "The chance that a replaced pixel becomes salt."),
		number("salt_val", nil, "The salt: by default an integer type's greatest value, and 1 for floats."),
		number("pepper_val", nil, "The pepper: by default an integer type's least value, and -1 for floats."),
		op.Arg{Name: "per_channel", Type: op.Bool, Default: false, Doc: "Draws for each channel, and not once for a pixel."})
}

func gaussian(ctx *op.Context) (*op.Batch, error) {
	input, real := ctx.Inputs[0], formula.Real(ctx.Inputs[0].DType)
	noise, err := formula.Gaussian(ctx, real, input.Shapes)
	if err != nil {
		return nil, err
	}
	return formula.Result(ctx, noise.With(cudaops.Add, formula.Of(input).Convert(real)).Convert(input.DType), input.Shapes, input.Layout)
}

func shot(ctx *op.Context) (*op.Batch, error) {
	factors, err := ctx.Finite("factor")
	if err != nil {
		return nil, err
	}
	input := ctx.Inputs[0]
	clean, factor := formula.Of(input), formula.Scalars(ctx, tensor.Float32, factors[0].Scalar)
	events := cudaops.Index(input.Shapes).Poisson(formula.Keys(ctx), clean.Convert(tensor.Float32).With(cudaops.Divide, factor))
	noisy := events.With(cudaops.Multiply, factor).Convert(input.DType)
	return formula.Result(ctx, factor.With(cudaops.Equal, cudaops.Float(0)).Select(clean, noisy), input.Shapes, input.Layout)
}

func saltAndPepper(ctx *op.Context) (*op.Batch, error) {
	chance, err := ctx.Within("prob", 0, 1)
	if err != nil {
		return nil, err
	}
	saltShare, err := ctx.Within("salt_vs_pepper", 0, 1)
	if err != nil {
		return nil, err
	}
	input := ctx.Inputs[0]
	draws, channelDim := input.Shapes.Clone(), strings.IndexByte(input.Layout, 'C')
	if input.Layout == "" {
		channelDim = draws.Rank() - 1
	}
	for i := 0; i < draws.Len() && channelDim >= 0 && !ctx.Args.Bool("per_channel"); i++ {
		draws.At(i)[channelDim] = 1
	}
	draw := cudaops.Index(draws).Uniform(formula.Keys(ctx))
	below := func(limit func(int) float64) *cudaops.Expr {
		return draw.With(cudaops.Less, formula.Scalars(ctx, tensor.Float32, limit))
	}
	value := func(name string, sign float64) *cudaops.Expr {
		if ctx.Args.Has(name) {
			return formula.Scalars(ctx, input.DType, ctx.Values(name).Scalar)
		}
		if !input.DType.IsFloat() {
			sign *= op.Largest
		}
		if input.DType == tensor.Bool {
			sign = max(sign, 0)
		}
		return formula.Element(input.DType, op.AppendNumber(nil, input.DType, sign))
	}
	grain := below(func(i int) float64 { return chance.Scalar(i) * saltShare.Scalar(i) }).
		Select(value("salt_val", 1), value("pepper_val", -1))
	return formula.Result(ctx, below(chance.Scalar).Select(grain, formula.Of(input)), input.Shapes, input.Layout)
}
