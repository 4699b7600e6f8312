package external

import (
	"slices"

	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "constant",
		Doc:     "Gives the same tensor for every sample. types.Constant makes one from an array.",
		Example: "anchor = fn.constant(fdata=[0.25, 0.25])",
		Outputs: []string{"value"},
		Args: []op.Arg{
			{Name: "fdata", Type: op.Floats, Doc: "The elements, in row-major order, or one value for all of them."},
			{Name: "idata", Type: op.Ints, Doc: "The same as integers, in place of fdata."},
			{Name: "shape", Type: op.Ints, Doc: "The shape of a sample. The default is a vector of the values."},
			{Name: "dtype", Type: op.DataType,
				Doc: "The element type, to which values are rounded and clamped: FLOAT for fdata and INT32 for idata by default."},
			{Name: "layout", Type: op.String, Doc: "Names the dimensions of a sample, as in \"HWC\"."},
		},
		New: newConstant,
	})
}

type constant struct {
	dtype  tensor.DType
	shape  []int
	layout string
	// pattern is a whole sample, or the one element that fills it.
	pattern []byte
}

func newConstant(args op.Args) (op.Operator, error) {
	if args.Has("fdata") == args.Has("idata") {
		return nil, op.BadArg("fdata", `or "idata" is required, and not both`)
	}
	c := &constant{dtype: args.DType("dtype"), layout: args.String("layout")}
	if c.dtype == tensor.NoType && args.Has("idata") {
		c.dtype = tensor.Int32
	} else if c.dtype == tensor.NoType {
		c.dtype = tensor.Float32
	}
	for _, value := range args.Floats("fdata") {
		c.pattern = op.AppendNumber(c.pattern, c.dtype, value)
	}
	for _, value := range args.Ints("idata") {
		c.pattern = op.AppendInteger(c.pattern, c.dtype, value)
	}
	if err := c.setShape(args); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *constant) setShape(args op.Args) error {
	count := len(c.pattern) / c.dtype.Size()
	shape, volume := args.Ints("shape"), 1.0
	if !args.Has("shape") {
		shape = []int64{int64(count)}
	}
	for _, extent := range shape {
		c.shape, volume = append(c.shape, int(extent)), volume*float64(extent)
	}
	switch {
	case slices.ContainsFunc(c.shape, func(extent int) bool { return extent < 0 }):
		return op.BadArg("shape", "must not be negative, but is %v", shape)
	case count != 1 && volume != float64(count):
		return op.BadArg("shape", "is %v, which does not fit %d values", shape, count)
	case c.layout != "" && len(c.layout) != len(shape):
		return op.BadArg("layout", "is %q, which does not fit the shape %v", c.layout, shape)
	}
	return nil
}

func (c *constant) Run(ctx *op.Context) ([]*op.Batch, error) {
	// All samples are one in memory, so that little is filled and uploaded.
	batch, err := ctx.NewBatch(tensor.CPU, c.dtype, tensor.UniformShapes(1, c.shape...), c.layout)
	if err != nil {
		return nil, err
	}
	sample := batch.Bytes(0)
	for filled := copy(sample, c.pattern); filled < len(sample); {
		filled += copy(sample[filled:], sample[:filled])
	}
	batch.Shapes, batch.Addrs = tensor.UniformShapes(ctx.Len(), c.shape...), slices.Repeat(batch.Addrs, ctx.Len())
	return []*op.Batch{batch}, nil
}
