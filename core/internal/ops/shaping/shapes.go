package shaping

import (
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "shapes",
		Doc:     "Gives the shape of each sample, as `node.shape()` does. It waits for no GPU work.",
		Example: `sizes = fn.shapes(images, device="cpu")`,
		Inputs:  []op.Input{{Name: "input", Place: op.ShapeOnly, Doc: anyInput.Doc}},
		Outputs: []string{"shapes"},
		Args: []op.Arg{
			{Name: "dtype", Type: op.DataType, Default: tensor.Int64, Doc: "The output's type."},
			{Name: "type", Type: op.DataType, Doc: "An older name for `dtype`."},
		},
		New: op.Checked(op.Func(shapesOf), op.Exclusive("dtype", "type")),
	})
}

func shapesOf(ctx *op.Context) (*op.Batch, error) {
	shapes, dtype := ctx.Inputs[0].Shapes, ctx.Args.DType("type")
	if dtype == tensor.NoType {
		dtype = ctx.Args.DTypeOr(tensor.Int64)
	}
	output, err := ctx.NewBatch(tensor.CPU, dtype, tensor.UniformShapes(ctx.Len(), shapes.Rank()), "")
	if err != nil {
		return nil, err
	}
	store := op.StoreFor(dtype)
	for i, addr := range output.Addrs {
		for d, extent := range shapes.At(i) {
			store(addr, d, float64(extent))
		}
	}
	return output, nil
}
