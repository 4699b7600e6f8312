package external

import (
	"encoding/binary"
	"math"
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
		c.appendElement(floatBits(c.dtype, value))
	}
	for _, value := range args.Ints("idata") {
		c.appendElement(intBits(c.dtype, value))
	}
	if err := c.setShape(args); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *constant) appendElement(bits uint64) {
	c.pattern = binary.LittleEndian.AppendUint64(c.pattern, bits)[:len(c.pattern)+c.dtype.Size()]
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
	batch, err := ctx.NewBatch(tensor.CPU, c.dtype, tensor.UniformShapes(ctx.Len(), c.shape...), c.layout)
	if err != nil {
		return nil, err
	}
	for i := range batch.Len() {
		sample := batch.Bytes(i)
		for filled := copy(sample, c.pattern); filled < len(sample); {
			filled += copy(sample[filled:], sample[:filled])
		}
	}
	return []*op.Batch{batch}, nil
}

// intBits returns the element nearest to value, in the low bits.
func intBits(dtype tensor.DType, value int64) uint64 {
	unused := 64 - 8*dtype.Size()
	switch dtype {
	case tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64:
		return uint64(min(max(value, math.MinInt64>>unused), math.MaxInt64>>unused))
	case tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64:
		return min(uint64(max(value, 0)), math.MaxUint64>>unused)
	}
	return floatBits(dtype, float64(value))
}

func floatBits(dtype tensor.DType, value float64) uint64 {
	switch {
	case dtype == tensor.Float64:
		return math.Float64bits(value)
	case dtype == tensor.Float32:
		return uint64(math.Float32bits(float32(value)))
	case dtype == tensor.Float16:
		return halfBits(value, 10)
	case dtype == tensor.BFloat16:
		return halfBits(value, 7)
	case dtype == tensor.Bool && value != 0:
		return 1
	case dtype == tensor.Bool || math.IsNaN(value):
		return 0
	case value >= math.MaxInt64:
		return intBits(dtype, math.MaxInt64)
	}
	return intBits(dtype, int64(math.Round(max(value, math.MinInt64))))
}

// halfBits rounds to the 16-bit floating-point format with the given bits of fraction.
func halfBits(value float64, fractionBits int) uint64 {
	sign, magnitude := math.Float64bits(value)>>63<<15, math.Abs(value)
	bias := 1<<(14-fractionBits) - 1
	infinity := uint64(2*bias+1) << fractionBits
	switch {
	case math.IsNaN(value):
		return infinity | 1<<(fractionBits-1)
	case math.IsInf(value, 0):
		return sign | infinity
	}
	exponent := max(math.Ilogb(magnitude), 1-bias)
	// The leading bit, and any carry of the rounding, add to the exponent.
	significand := uint64(math.RoundToEven(math.Ldexp(magnitude, fractionBits-exponent)))
	return sign | min(uint64(exponent+bias-1)<<fractionBits+significand, infinity)
}
