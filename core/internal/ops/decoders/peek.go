package decoders

import (
	"godali/core/internal/codec/raster"
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(peekSchema("peek_image_shape", op.AnyData))
	op.Register(peekSchema("experimental.peek_image_shape", op.RGB))
}

func peekSchema(name string, imageType int) op.Schema {
	return op.Schema{
		Name:    name,
		Doc:     "Gives the (height, width, channels) that each image has when decoded, from its header alone.",
		Example: "shapes = fn." + name + "(jpegs)",
		Inputs:  []op.Input{encodedInput},
		Outputs: []string{"shapes"},
		Args: []op.Arg{
			{Name: "dtype", Type: op.DataType, Default: tensor.Int64, Doc: "The type of the result, of 32 or 64 bits."},
			{Name: "type", Type: op.DataType, Doc: "The old name of `dtype`."},
			{Name: "image_type", Type: op.ImageType, Default: imageType, Doc: "The colours that the channels are counted for."},
			orientationArg,
		},
		New: newPeek,
	}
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
	images, err := readHeaders(ctx, raster.Target{ImageType: ctx.Args.Int("image_type")}, false)
	if err != nil {
		return nil, err
	}
	shapes, err := ctx.NewBatch(tensor.CPU, p.dtype, tensor.UniformShapes(ctx.Len(), 3), "")
	if err != nil {
		return nil, err
	}
	store, peeked := op.StoreFor(p.dtype), images.shapes(images.windows)
	for i := range ctx.Len() {
		for axis, extent := range peeked.At(i) {
			store(shapes.Addrs[i], axis, float64(extent))
		}
	}
	return []*op.Batch{shapes}, nil
}
