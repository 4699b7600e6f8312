package decoders

import (
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "peek_image_shape",
		Doc:     "Gives each image's (height, width, channels), from its header alone.",
		Example: `shapes = fn.peek_image_shape(jpegs)`,
		Inputs:  []op.Input{encodedInput},
		Outputs: []string{"shapes"},
		Args: []op.Arg{
			{Name: "dtype", Type: op.DataType, Default: tensor.Int64, Doc: "The type of the result, of 32 or 64 bits."},
			{Name: "type", Type: op.DataType, Doc: "The old name of `dtype`."},
		},
		New: newPeek,
	})
}

type peek struct{ dtype tensor.DType }

func newPeek(args op.Args) (op.Operator, error) {
	name := "dtype"
	if args.Has("type") {
		if args.Has(name) {
			return nil, op.BadArg("type", `is the old name of "dtype": give only one`)
		}
		name = "type"
	}
	dtype := args.DType(name)
	if dtype.Size() < 4 {
		return nil, op.BadArg(name, "must have 32 or 64 bits to hold every size, unlike %v", dtype)
	}
	return peek{dtype}, nil
}

func (p peek) Run(ctx *op.Context) ([]*op.Batch, error) {
	images, err := readHeaders(ctx, false)
	if err != nil {
		return nil, err
	}
	shapes, err := ctx.NewBatch(tensor.CPU, p.dtype, tensor.UniformShapes(ctx.Len(), 3), "")
	if err != nil {
		return nil, err
	}
	store := op.StoreFor(p.dtype)
	for i, header := range images.headers {
		for axis, extent := range [3]int{header.Height, header.Width, header.Components} {
			store(shapes.Addrs[i], axis, float64(extent))
		}
	}
	return []*op.Batch{shapes}, nil
}
