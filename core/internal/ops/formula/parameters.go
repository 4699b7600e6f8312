package formula

import (
	"encoding/binary"
	"unsafe"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops"
)

// Table is float32 parameters: rows of equal width for each sample, or for each frame.
type Table struct{ cudaops.Operand }

// NewTable has fill write the rows of each sample of the input, or of each frame if an argument is
// given per frame. Several rows lie along the input's last dimension.
func NewTable(ctx *op.Context, input *op.Batch, rows, width int, fill func(i, frame int, to []float32)) (Table, error) {
	frames, err := ctx.Frames(input)
	if err != nil {
		return Table{}, err
	}
	shapes, addrs, total := input.Shapes.Only(), make([]uintptr, len(frames)), 0
	for i, count := range frames {
		if shape := shapes.At(i); len(shape) > 0 {
			shape[0] = count
			shape[len(shape)-1] *= rows
		}
		addrs[i], total = uintptr(4*total), total+count*rows*width
	}
	numbers := make([]float32, total+1)
	for i, count := range frames {
		for frame := range count {
			fill(i, frame, numbers[int(addrs[i]/4)+frame*rows*width:][:rows*width])
		}
	}
	host := unsafe.Slice((*byte)(unsafe.Pointer(&numbers[0])), 4*len(numbers))
	return Table{cudaops.Operand{Shapes: shapes, Step: width, Addrs: addrs, Host: host}}, nil
}

// Column returns number k of each row.
func (t Table) Column(k int) *cudaops.Expr {
	column := t.Operand
	column.Host = t.Host[min(4*k, len(t.Host)):]
	return cudaops.Load(tensor.Float32, column)
}

// Scalars returns a number for each sample, rounded to a type.
func Scalars(ctx *op.Context, dtype tensor.DType, of func(i int) float64) *cudaops.Expr {
	return cudaops.Load(dtype, eachSample(ctx, func(to []byte, i int) []byte { return op.AppendNumber(to, dtype, of(i)) }))
}

// Element returns the constant with the given bytes.
func Element(dtype tensor.DType, element []byte) *cudaops.Expr {
	return cudaops.Load(dtype, cudaops.Operand{Host: element})
}

// Keys returns the key of each sample's random elements.
func Keys(ctx *op.Context) cudaops.Operand {
	return eachSample(ctx, func(to []byte, i int) []byte {
		random := ctx.Random(i)
		return binary.LittleEndian.AppendUint64(to, random.Uint64())
	})
}

func eachSample(ctx *op.Context, appendValue func(to []byte, i int) []byte) cudaops.Operand {
	operand := cudaops.Operand{Addrs: make([]uintptr, ctx.Len()), Host: make([]byte, 0, 8*ctx.Len())}
	for i := range operand.Addrs {
		operand.Addrs[i] = uintptr(len(operand.Host))
		operand.Host = appendValue(operand.Host, i)
	}
	return operand
}

// Real returns the floating-point type that holds all of a type's values, or most of them.
func Real(dtype tensor.DType) tensor.DType {
	if dtype.Size() < 4 || dtype == tensor.Float32 {
		return tensor.Float32
	}
	return tensor.Float64
}

// Gaussian draws from the normal distribution of the arguments "mean" and "stddev".
func Gaussian(ctx *op.Context, dtype tensor.DType, shapes tensor.Shapes) (*cudaops.Expr, error) {
	mean, err := ctx.Within("mean", -op.Largest, op.Largest)
	if err != nil {
		return nil, err
	}
	stddev, err := ctx.Within("stddev", 0, op.Largest)
	return cudaops.Index(shapes).Normal(Keys(ctx)).Convert(dtype).
		With(cudaops.Multiply, Scalars(ctx, dtype, stddev.Scalar)).
		With(cudaops.Add, Scalars(ctx, dtype, mean.Scalar)), err
}
