package op

import (
	"math"

	"godali/core/tensor"
	"godali/internal/device"
)

// Store writes a number as the index-th element at addr.
type Store func(addr uintptr, index int, value float64)

// StoreFor returns the Store of an element type.
func StoreFor(dtype tensor.DType) Store { return stores[dtype] }

var stores = map[tensor.DType]Store{
	tensor.Bool:     storeInteger[uint8](0, 1),
	tensor.Uint8:    storeInteger[uint8](0, math.MaxUint8),
	tensor.Uint16:   storeInteger[uint16](0, math.MaxUint16),
	tensor.Uint32:   storeInteger[uint32](0, math.MaxUint32),
	tensor.Uint64:   storeInteger[uint64](0, math.MaxUint64),
	tensor.Int8:     storeInteger[int8](math.MinInt8, math.MaxInt8),
	tensor.Int16:    storeInteger[int16](math.MinInt16, math.MaxInt16),
	tensor.Int32:    storeInteger[int32](math.MinInt32, math.MaxInt32),
	tensor.Int64:    storeInteger[int64](math.MinInt64, math.MaxInt64),
	tensor.Float32:  storeFloat[float32],
	tensor.Float64:  storeFloat[float64],
	tensor.Float16:  storeHalf(tensor.Float16),
	tensor.BFloat16: storeHalf(tensor.BFloat16),
}

func storeHalf(dtype tensor.DType) Store {
	return func(addr uintptr, index int, value float64) {
		device.Slice[uint16](addr, index+1)[index] = uint16(floatBits(dtype, value))
	}
}

func storeFloat[T float32 | float64](addr uintptr, index int, value float64) {
	device.Slice[T](addr, index+1)[index] = T(value)
}

// storeInteger rounds halves away from zero, and saturates.
func storeInteger[T uint8 | uint16 | uint32 | uint64 | int8 | int16 | int32 | int64](lowest, highest T) Store {
	return func(addr uintptr, index int, value float64) {
		element := lowest
		if value >= float64(highest) {
			element = highest
		} else if value > float64(lowest) {
			element = T(math.Round(value))
		}
		device.Slice[T](addr, index+1)[index] = element
	}
}
