// Package arithmetic holds the operators that compute each element from its counterparts alone.
package arithmetic

import (
	"godali/core/tensor"
	"godali/cudaops"
)

var nextSigned = map[tensor.DType]tensor.DType{
	tensor.Uint8: tensor.Int16, tensor.Uint16: tensor.Int32, tensor.Uint32: tensor.Int64, tensor.Uint64: tensor.Int64,
}

// promote returns the type in which two types are combined.
func promote(a, b tensor.DType) tensor.DType {
	if a.Size() < b.Size() || a == tensor.Bool {
		a, b = b, a
	}
	switch {
	case a == b || b == tensor.Bool:
		return a
	case a.IsFloat() && b.IsFloat() && a.Size() == b.Size():
		return tensor.Float32
	case a.IsFloat():
		return a
	case b.IsFloat():
		return b
	case b.IsSigned() && !a.IsSigned():
		return nextSigned[a]
	case a.IsSigned() && !b.IsSigned() && a.Size() == b.Size():
		return nextSigned[b]
	}
	return a
}

func commonType(operands []*cudaops.Expr) tensor.DType {
	dtype := operands[0].Type
	for _, operand := range operands {
		dtype = promote(dtype, operand.Type)
	}
	return dtype
}

// realType is the common type if it is a float, and else float32.
func realType(operands []*cudaops.Expr) tensor.DType {
	if dtype := commonType(operands); dtype.IsFloat() {
		return dtype
	}
	return tensor.Float32
}

// widen converts to a type that promote has given. Only uint64 can fail to fit, and it wraps.
func widen(e *cudaops.Expr, dtype tensor.DType) *cudaops.Expr {
	if dtype.IsFloat() || e.Type == dtype {
		return e.Convert(dtype)
	}
	return e.As(dtype)
}

// compare is exact for integers, even for uint64 and a signed type, which no type holds together.
func compare(function cudaops.Function, x, y *cudaops.Expr) *cudaops.Expr {
	dtype := promote(x.Type, y.Type)
	result := widen(x, dtype).With(function, widen(y, dtype))
	beyond := func(e *cudaops.Expr) *cudaops.Expr { return e.As(dtype).With(cudaops.Less, cudaops.Integer(dtype, 0)) }
	switch {
	case dtype != tensor.Int64:
	case x.Type == tensor.Uint64:
		return result.With(cudaops.And, beyond(x).Not())
	case y.Type == tensor.Uint64 && function == cudaops.Equal:
		return result.With(cudaops.And, beyond(y).Not())
	case y.Type == tensor.Uint64:
		return result.With(cudaops.Or, beyond(y))
	}
	return result
}
