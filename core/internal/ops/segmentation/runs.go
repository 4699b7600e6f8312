package segmentation

import (
	"fmt"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
)

// A scanner calls visit for each run of equal elements among count that start at addr, in order, until
// it returns false. Masks are mostly long runs, so the work for each run matters little.
type scanner func(addr uintptr, count int, visit func(start, end int, value float64) bool)

var scanners = map[tensor.DType]scanner{
	tensor.Bool: scan[uint8], tensor.Uint8: scan[uint8], tensor.Int8: scan[int8],
	tensor.Uint16: scan[uint16], tensor.Int16: scan[int16], tensor.Uint32: scan[uint32], tensor.Int32: scan[int32],
	tensor.Uint64: scan[uint64], tensor.Int64: scan[int64], tensor.Float32: scan[float32], tensor.Float64: scan[float64],
}

func scannerFor(masks *op.Batch) (scanner, error) {
	if scanners[masks.DType] == nil {
		return nil, fmt.Errorf("the masks cannot be of type %v", masks.DType)
	}
	return scanners[masks.DType], nil
}

func scan[T uint8 | int8 | uint16 | int16 | uint32 | int32 | uint64 | int64 | float32 | float64](
	addr uintptr, count int, visit func(start, end int, value float64) bool) {
	elements := device.Slice[T](addr, count)
	for start, end := 0, 1; start < len(elements); start, end = end, end+1 {
		value := elements[start]
		for end < len(elements) && elements[end] == value {
			end++
		}
		if !visit(start, end, float64(value)) {
			return
		}
	}
}
