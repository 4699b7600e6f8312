// Package tensor describes values: element types, shapes, and the device that holds them.
package tensor

import "fmt"

// DType is an element type. The numbers are DALI's, where DALI has the type.
type DType int32

// The element types.
const (
	NoType   DType = -1
	Uint8    DType = 0
	Uint16   DType = 1
	Uint32   DType = 2
	Uint64   DType = 3
	Int8     DType = 4
	Int16    DType = 5
	Int32    DType = 6
	Int64    DType = 7
	Float16  DType = 8
	Float32  DType = 9
	Float64  DType = 10
	Bool     DType = 11
	BFloat16 DType = 64
)

var dtypes = map[DType]struct {
	name string
	size int
}{
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Float16: {"float16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
	Bool: {"bool", 1}, BFloat16: {"bfloat16", 2},
}

// Size is the bytes in one element, or 0 if t is not an element type.
func (t DType) Size() int { return dtypes[t].size }

// IsFloat reports whether t is a floating-point type.
func (t DType) IsFloat() bool {
	return t == Float16 || t == Float32 || t == Float64 || t == BFloat16
}

// IsSigned reports whether t is a signed integer type.
func (t DType) IsSigned() bool { return t >= Int8 && t <= Int64 }

// Range returns the least and the greatest value of an integer type or of Bool.
func (t DType) Range() (low int64, high uint64) {
	high = ^uint64(0) >> (64 - 8*t.Size())
	switch {
	case t == Bool:
		return 0, 1
	case t.IsSigned():
		return ^int64(high >> 1), high >> 1
	}
	return 0, high
}

func (t DType) String() string {
	if known, ok := dtypes[t]; ok {
		return known.name
	}
	return fmt.Sprintf("type %d", int32(t))
}
