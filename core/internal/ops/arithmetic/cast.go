package arithmetic

import (
	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
)

var anyInput = op.Input{Name: "input", Doc: "Samples of any shape and type."}

const castDoc = " Integers are rounded, halves away from zero, and saturate; NaN becomes 0."

func init() {
	op.Register(op.Schema{
		Name:    "cast",
		Doc:     "Converts the elements to another type." + castDoc,
		Example: "images = fn.cast(images, dtype=types.FLOAT)",
		Inputs:  []op.Input{anyInput},
		Outputs: []string{"converted"},
		Args:    []op.Arg{{Name: "dtype", Type: op.DataType, Required: true, Doc: "The output's type."}},
		New:     op.Checked(castTo(func(ctx *op.Context) tensor.DType { return ctx.Args.DTypeOr(ctx.Inputs[0].DType) })),
	})
	op.Register(op.Schema{
		Name:    "cast_like",
		Doc:     "Converts the elements to the type of another batch." + castDoc,
		Example: "blended = fn.cast_like(0.5 * images + 64, images)",
		Inputs:  []op.Input{anyInput, {Name: "like", Place: op.ShapeOnly, Doc: "A batch of the type wanted."}},
		Outputs: []string{"converted"},
		New:     op.Checked(castTo(func(ctx *op.Context) tensor.DType { return ctx.Inputs[1].DType })),
	})
	op.Register(op.Schema{
		Name:    "copy",
		Doc:     "Copies the samples into new memory.",
		Example: "copied = fn.copy(images)",
		Inputs:  []op.Input{anyInput},
		Outputs: []string{"copied"},
		New:     op.Checked(castTo(func(ctx *op.Context) tensor.DType { return ctx.Inputs[0].DType })),
	})
}

func castTo(typeOf func(*op.Context) tensor.DType) formula.Link {
	return func(ctx *op.Context) (*op.Batch, error) {
		input := ctx.Inputs[0]
		return formula.Result(ctx, formula.Of(input).Convert(typeOf(ctx)), input.Shapes, input.Layout)
	}
}
