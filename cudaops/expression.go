package cudaops

// #include "pointwise.h"
import "C"

import (
	"math"

	"godali/core/tensor"
)

// Expr gives a value for each element of each sample. Every node rounds or wraps to its type as a
// store would, so computing a part of an expression first changes no result.
type Expr struct {
	Type tensor.DType

	// Without an instruction, a node is its only argument under another type.
	instruction *C.godali_instruction
	args        []*Expr
	operand     *Operand
	height      int
}

// Operand is memory that an expression reads.
type Operand struct {
	// Shapes broadcast against the result's as in NumPy. The zero value stands for scalars.
	Shapes tensor.Shapes
	// Step is the distance between neighbours, in elements. 0 means 1.
	Step int
	// Addrs is where each sample starts: on the device, or within Host if that is set. All start at
	// 0 if it is nil.
	Addrs []uintptr
	Host  []byte
}

// Function is an operation on one or two values.
type Function uint8

// The functions of two values. Integers wrap, and divide towards zero, and by 0 to 0.
const (
	Add      Function = C.GODALI_OP_ADD
	Subtract Function = C.GODALI_OP_SUBTRACT
	Multiply Function = C.GODALI_OP_MULTIPLY
	Divide   Function = C.GODALI_OP_DIVIDE
	Pow      Function = C.GODALI_OP_POW
	Min      Function = C.GODALI_OP_MIN
	Max      Function = C.GODALI_OP_MAX
	Equal    Function = C.GODALI_OP_EQUAL
	Less     Function = C.GODALI_OP_LESS
	AtMost   Function = C.GODALI_OP_AT_MOST
	And      Function = C.GODALI_OP_AND
	Or       Function = C.GODALI_OP_OR
	Xor      Function = C.GODALI_OP_XOR
	Atan2    Function = C.GODALI_OP_ATAN2
)

// The functions of one floating-point value.
const (
	Fabs  Function = C.GODALI_OP_FABS
	Floor Function = C.GODALI_OP_FLOOR
	Ceil  Function = C.GODALI_OP_CEIL
	Sqrt  Function = C.GODALI_OP_SQRT
	Cbrt  Function = C.GODALI_OP_CBRT
	Exp   Function = C.GODALI_OP_EXP
	Log   Function = C.GODALI_OP_LOG
	Log2  Function = C.GODALI_OP_LOG2
	Log10 Function = C.GODALI_OP_LOG10
	Sin   Function = C.GODALI_OP_SIN
	Cos   Function = C.GODALI_OP_COS
	Tan   Function = C.GODALI_OP_TAN
	Asin  Function = C.GODALI_OP_ASIN
	Acos  Function = C.GODALI_OP_ACOS
	Atan  Function = C.GODALI_OP_ATAN
	Sinh  Function = C.GODALI_OP_SINH
	Cosh  Function = C.GODALI_OP_COSH
	Tanh  Function = C.GODALI_OP_TANH
	Asinh Function = C.GODALI_OP_ASINH
	Acosh Function = C.GODALI_OP_ACOSH
	Atanh Function = C.GODALI_OP_ATANH
)

func kindOf(dtype tensor.DType) C.uint8_t {
	switch {
	case dtype == tensor.Float64:
		return C.GODALI_DOUBLE
	case dtype.IsFloat():
		return C.GODALI_FLOAT
	case dtype == tensor.Uint64:
		return C.GODALI_UNSIGNED
	}
	return C.GODALI_SIGNED
}

// node applies an instruction, of the kind of its last argument and the size of its result.
func node(op Function, dtype tensor.DType, operand *Operand, args ...*Expr) *Expr {
	e := &Expr{Type: dtype, args: args, operand: operand,
		instruction: &C.godali_instruction{op: C.uint8_t(op), size: C.uint8_t(dtype.Size())}}
	for _, arg := range args {
		e.instruction.kind, e.height = kindOf(arg.Type), max(e.height, arg.height+1)
	}
	return e
}

// As relabels a value that registers hold alike in both types: an integer within both ranges, or a
// float that needs no rounding.
func (e *Expr) As(dtype tensor.DType) *Expr {
	return &Expr{Type: dtype, args: []*Expr{e}, height: e.height}
}

// Load reads an operand's elements.
func Load(dtype tensor.DType, operand Operand) *Expr {
	return node(C.GODALI_OP_LOAD, dtype, &operand).decoded()
}

// decoded turns an element's bits into the form that registers hold.
func (e *Expr) decoded() *Expr {
	switch {
	case e.Type == tensor.Float16:
		return node(C.GODALI_OP_UNPACK_HALF, e.Type, nil, e)
	case e.Type == tensor.BFloat16:
		return node(C.GODALI_OP_UNPACK_BFLOAT, e.Type, nil, e)
	case e.Type == tensor.Bool:
		return node(Min, e.Type, nil, e, Integer(e.Type, 1))
	case e.Type.IsSigned():
		return e.fitted()
	}
	return e
}

// encoded turns a register's value into an element's bits.
func (e *Expr) encoded() *Expr {
	switch {
	case e.Type == tensor.Float16:
		return node(C.GODALI_OP_PACK_HALF, e.Type, nil, e)
	case e.Type == tensor.BFloat16:
		return node(C.GODALI_OP_PACK_BFLOAT, e.Type, nil, e)
	case e.Type.IsFloat():
		return node(C.GODALI_OP_CANONICAL, e.Type, nil, e)
	}
	return e
}

// fitted rounds or wraps the result of an instruction to its type.
func (e *Expr) fitted() *Expr {
	switch {
	case e.Type == tensor.Float16 || e.Type == tensor.BFloat16:
		return e.encoded().decoded()
	case e.Type.IsFloat() || e.Type.Size() == 8:
		return e
	}
	wrapped := node(C.GODALI_OP_EXTEND, e.Type, nil, e)
	if !e.Type.IsSigned() {
		wrapped.instruction.kind = C.GODALI_UNSIGNED
	}
	return wrapped
}

// Index is the int32 offset of each element within a sample of the given shapes. With the shape
// (height, 1, 1) it is the row of each element of an image.
func Index(shapes tensor.Shapes) *Expr {
	return node(C.GODALI_OP_OFFSETS, tensor.Int32, &Operand{Shapes: shapes})
}

// Integer is a constant within the range of an integer type.
func Integer(dtype tensor.DType, value int64) *Expr {
	e := node(C.GODALI_OP_IMMEDIATE, dtype, nil)
	e.instruction.immediate = C.uint64_t(value)
	return e
}

// Float is a float32 constant.
func Float(value float64) *Expr {
	return Integer(tensor.Float32, int64(math.Float32bits(float32(value))))
}

// Convert changes the type. Floats round to the nearest, and integers round halves away from zero
// and saturate, with 0 for NaN. Bool is whether that integer is not 0.
func (e *Expr) Convert(to tensor.DType) *Expr {
	from := e.Type
	switch {
	case to == from:
		return e
	case to == tensor.Bool && from.IsFloat():
		return e.Convert(tensor.Int8).Convert(to)
	case to == tensor.Bool:
		return e.With(Equal, Integer(from, 0)).Not()
	case to == tensor.Float64:
		return node(C.GODALI_OP_TO_DOUBLE, to, nil, e)
	case to.IsFloat() && kindOf(from) == C.GODALI_FLOAT:
		return e.As(to).fitted()
	case to.IsFloat():
		return node(C.GODALI_OP_TO_FLOAT, to, nil, e).fitted()
	case from.IsFloat() && to.IsSigned():
		return node(C.GODALI_OP_ROUND_SIGNED, to, nil, e)
	case from.IsFloat():
		return node(C.GODALI_OP_ROUND_UNSIGNED, to, nil, e)
	}
	fromLow, fromHigh := from.Range()
	low, high := to.Range()
	if fromLow < low {
		e = e.With(Max, Integer(from, low))
	}
	if fromHigh > high {
		e = e.With(Min, Integer(from, int64(high)))
	}
	return e.As(to)
}

// With applies a function of two values, which have one type. Comparisons give bool.
func (e *Expr) With(function Function, other *Expr) *Expr {
	switch function {
	case Equal, Less, AtMost:
		return node(function, tensor.Bool, nil, e, other)
	case Min, Max, And, Or, Xor:
		return node(function, e.Type, nil, e, other)
	}
	return node(function, e.Type, nil, e, other).fitted()
}

// Apply applies a function of one floating-point value.
func (e *Expr) Apply(function Function) *Expr { return node(function, e.Type, nil, e).fitted() }

// Not negates a bool.
func (e *Expr) Not() *Expr { return e.With(Xor, Integer(tensor.Bool, 1)) }

// Select chooses, by a bool, between two values of one type.
func (e *Expr) Select(ifTrue, ifFalse *Expr) *Expr {
	return node(C.GODALI_OP_SELECT, ifTrue.Type, nil, e, ifTrue, ifFalse)
}

// LookUp replaces an integer by that entry of each sample's table, and by the last entry if there
// is no such entry.
func (e *Expr) LookUp(dtype tensor.DType, table Operand, entries int) *Expr {
	found := node(C.GODALI_OP_LOOK_UP, dtype, &table, e)
	found.instruction.immediate = C.uint64_t(entries - 1)
	return found.decoded()
}

// MatrixSize is the floats in a matrix of Mix: three rows, each of three weights and an offset.
const MatrixSize = 12

// Mix applies a matrix to float32 pixels. The last dimension must be 3 in the result, and 1 in the
// operand's shapes, which count whole matrices.
func (e *Expr) Mix(matrices Operand) *Expr {
	matrices.Step = MatrixSize
	return node(C.GODALI_OP_MIX, tensor.Float32, &matrices, e)
}

// Uniform draws a float32 in [0, 1) for each value of an Index. keys holds a uint64 for each sample.
func (e *Expr) Uniform(keys Operand) *Expr {
	return node(C.GODALI_OP_UNIFORM, tensor.Float32, &keys, e)
}

// Normal is as Uniform, with the standard normal distribution.
func (e *Expr) Normal(keys Operand) *Expr { return node(C.GODALI_OP_NORMAL, tensor.Float32, &keys, e) }

// Poisson is as Uniform, with the Poisson distribution of a float32 mean.
func (e *Expr) Poisson(keys Operand, mean *Expr) *Expr {
	return node(C.GODALI_OP_POISSON, tensor.Float32, &keys, mean, e)
}
