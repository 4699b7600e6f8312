package arithmetic

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	op.Register(op.Schema{
		Name: "one_hot",
		Doc: "Turns each class number into a vector with one element on, along a new dimension.\n\n" +
			"Without `axis`, samples that all have one element count as scalars.",
		Example: "targets = fn.one_hot(labels, num_classes=1000)",
		Inputs:  []op.Input{{Name: "input", Doc: "Class numbers. One out of range turns nothing on."}},
		Outputs: []string{"encoded"},
		Args: []op.Arg{
			{Name: "num_classes", Type: op.Int, Default: 0, Doc: "The extent of the new dimension."},
			{Name: "axis", Type: op.Int, Default: -1, Doc: "Where the new dimension goes; -1 puts it last."},
			{Name: "axis_name", Type: op.String, Doc: "The new dimension's letter. Without it the output has no layout."},
			{Name: "on_value", Type: op.Float, Default: 1.0, Doc: "The value at the class."},
			{Name: "off_value", Type: op.Float, Default: 0.0, Doc: "The value elsewhere."},
			{Name: "dtype", Type: op.DataType, Default: tensor.Float32, Doc: "The output's type."},
		},
		New: op.Checked(formula.Head(oneHot), op.Letter("axis_name"), func(args op.Args) error {
			if classes := args.Int("num_classes"); classes < 0 || classes >= math.MaxInt32 {
				return op.BadArg("num_classes", "must be from 0 to 2^31 - 2, not %d", classes)
			}
			return nil
		}),
	})
}

func oneHot(ctx *op.Context) (*op.Batch, error) {
	input, args := *ctx.Inputs[0], ctx.Args
	scalars := args.Int("axis") == -1
	for i := range input.Len() {
		scalars = scalars && input.Shapes.Volume(i) == 1
	}
	if scalars {
		input.Shapes, input.Layout = tensor.NewShapes(input.Len(), 0), ""
	}
	rank := input.Shapes.Rank()
	dim, err := op.Dim("axis", float64(args.Int("axis")), rank+1)
	if err != nil {
		return nil, err
	}
	shapes := input.Shapes.Insert(dim, args.Int("num_classes"))
	input.Shapes = input.Shapes.Insert(dim, 1)
	class := formula.Of(&input)
	if class.Type.IsFloat() {
		class = class.With(cudaops.Less, cudaops.Integer(class.Type, 0)).Select(class.Apply(cudaops.Ceil), class.Apply(cudaops.Floor))
	}
	dtype := args.DTypeOr(tensor.Float32)
	value := func(name string) *cudaops.Expr {
		return formula.Element(dtype, op.AppendTruncated(nil, dtype, args.Float(name)))
	}
	on := class.Convert(tensor.Int32).With(cudaops.Equal, cudaops.Index(shapes.Only(dim)))
	return formula.Result(ctx, on.Select(value("on_value"), value("off_value")), shapes,
		op.InsertLetter(input.Layout, rank, dim, args.String("axis_name")))
}
