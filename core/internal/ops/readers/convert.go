package readers

import (
	"math"

	"godali/core/internal/op"
	"godali/core/tensor"
)

// convert changes an output's element type, unless that is NoType.
func (s *sample) convert(output int, dtype tensor.DType) error {
	from := s.batch.at(s.place, output)
	// Between the last two, a float64 would lose digits.
	switch {
	case dtype == tensor.NoType || dtype == from.dtype:
	case from.dtype == tensor.Int64 && dtype == tensor.Uint64:
		for i, element := range as[int64](from.data) {
			as[int64](from.data)[i] = max(element, 0)
		}
		from.dtype = dtype
	case from.dtype == tensor.Uint64 && dtype == tensor.Int64:
		for i, element := range as[uint64](from.data) {
			as[uint64](from.data)[i] = min(element, math.MaxInt64)
		}
		from.dtype = dtype
	default:
		return s.rescale(output, dtype, 1, math.Copysign(0, -1))
	}
	return nil
}

// rescale replaces an output by scale times its elements, plus shift.
func (s *sample) rescale(output int, dtype tensor.DType, scale, shift float64) error {
	from := *s.batch.at(s.place, output)
	to, err := s.reserve(output, dtype, from.shape...)
	if err != nil {
		return err
	}
	const elementsAtOnce = 4096
	store, element := op.StoreFor(dtype), from.dtype.Size()
	for first, count := 0, len(from.data)/element; first < count; first += elementsAtOnce {
		part := op.Batch{DType: from.dtype, Shapes: tensor.UniformShapes(1, min(elementsAtOnce, count-first)),
			Addrs: []uintptr{addressOf(from.data[first*element:])}}
		for i, number := range op.Numbers(&part).At(0) {
			store(addressOf(to), first+i, number*scale+shift)
		}
	}
	return nil
}
