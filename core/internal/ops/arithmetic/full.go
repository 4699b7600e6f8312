package arithmetic

import (
	"fmt"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	shape := op.Arg{Name: "shape", Type: op.Ints, PerSample: true, Doc: "The shape of each sample; a scalar by default."}
	dtype := op.Arg{Name: "dtype", Type: op.DataType, Doc: "The output's type; by default the input's, or else INT32."}
	like := op.Input{Name: "like", Place: op.ShapeOnly, Doc: "A batch whose shapes the output takes."}
	fill := op.Input{Name: "fill_value", Doc: "Values that broadcast to the output's shape."}
	for value, name := range []string{"zeros", "ones"} {
		op.Register(op.Schema{
			Name: name, Doc: "Makes samples of " + name + ".", Example: "mask = fn." + name + "(shape=[32, 32])",
			Outputs: []string{name}, Args: []op.Arg{shape, dtype}, New: op.Checked(filledWith(value)),
		})
		op.Register(op.Schema{
			Name: name + "_like", Doc: "Makes samples of " + name + " with the shapes of another batch.",
			Example: "mask = fn." + name + "_like(images, dtype=types.UINT8)",
			Inputs:  []op.Input{like}, Outputs: []string{name}, Args: []op.Arg{dtype}, New: op.Checked(filledWith(value)),
		})
	}
	shape.Doc = "The shape of each sample; by default that of the values."
	op.Register(op.Schema{
		Name: "full", Doc: "Repeats values to fill a shape.", Example: "grey = fn.full([124, 116, 104], shape=[224, 224, 3])",
		Inputs: []op.Input{fill}, Outputs: []string{"filled"}, Args: []op.Arg{shape},
		New: op.Checked(formula.Link(func(ctx *op.Context) (*op.Batch, error) {
			values := ctx.Inputs[0]
			shapes, err := ctx.Shapes("shape")
			if err != nil {
				return nil, err
			} else if !ctx.Args.Has("shape") {
				shapes = values.Shapes
			}
			return full(ctx, values, values.DType, shapes)
		})),
	})
	op.Register(op.Schema{
		Name: "full_like", Doc: "Repeats values to fill the shapes of another batch, in its type.", Example: "grey = fn.full_like(images, 128)",
		Inputs: []op.Input{like, fill}, Outputs: []string{"filled"},
		New: op.Checked(formula.Link(func(ctx *op.Context) (*op.Batch, error) {
			return full(ctx, ctx.Inputs[1], ctx.Inputs[0].DType, ctx.Inputs[0].Shapes)
		})),
	})
}

func filledWith(value int) formula.Head {
	return func(ctx *op.Context) (_ *op.Batch, err error) {
		var shapes tensor.Shapes
		dtype := tensor.Int32
		if len(ctx.Inputs) > 0 {
			shapes, dtype = ctx.Inputs[0].Shapes, ctx.Inputs[0].DType
		} else if shapes, err = ctx.Shapes("shape"); err != nil {
			return nil, err
		}
		return formula.Result(ctx, cudaops.Integer(tensor.Uint8, int64(value)).Convert(ctx.Args.DTypeOr(dtype)), shapes, "")
	}
}

func full(ctx *op.Context, values *op.Batch, dtype tensor.DType, shapes tensor.Shapes) (*op.Batch, error) {
	joint, err := formula.Broadcast(ctx, shapes, values.Shapes)
	if err != nil {
		return nil, err
	}
	extra := joint.Rank() - shapes.Rank()
	err = window.EachSample(ctx, ctx.Len(), func(i int) error {
		if !slices.Equal(joint.At(i)[extra:], shapes.At(i)) || slices.ContainsFunc(joint.At(i)[:extra], func(n int) bool { return n != 1 }) {
			return fmt.Errorf("values of shape %v do not broadcast to %v", values.Shapes.At(i), shapes.At(i))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return formula.Result(ctx, formula.Of(values).Convert(dtype), shapes, "")
}
