package main

// #include "internal.h"
import "C"

import (
	"context"
	"time"
	"unsafe"

	"godali/core"
	"godali/core/tensor"
	"godali/internal/device"
)

const (
	// The bounds keep a wrong description from overflowing a size or exhausting the Go heap.
	maxRank    = 64
	maxSamples = 1 << 24
	maxBytes   = 1 << 44
)

func required[T any](name string, pointer *T) error {
	if pointer == nil {
		return invalid("%s is NULL", name)
	}
	return nil
}

// sized checks a struct whose first field is its size.
func sized[T any](name string, pointer *T) error {
	if err := required(name, pointer); err != nil {
		return err
	}
	if size := uintptr(*(*C.size_t)(unsafe.Pointer(pointer))); size != unsafe.Sizeof(*pointer) {
		return invalid("the size field of %s is %d, but this library's is %d", name, size, unsafe.Sizeof(*pointer))
	}
	return nil
}

// array views the caller's elements.
func array[T any](name string, first *T, count int) ([]T, error) {
	if count < 0 || count > 0 && first == nil {
		return nil, invalid("%s is NULL, or its count of %d is negative", name, count)
	}
	return unsafe.Slice(first, count), nil
}

// streamOf replaces the two streams whose meaning depends on the caller by one that covers both.
func streamOf(stream C.godali_stream) uintptr {
	const perThread = 2
	if stream == 0 || stream == perThread {
		return uintptr(device.DefaultStream)
	}
	return uintptr(stream)
}

func within(timeout C.int32_t) (context.Context, context.CancelFunc) {
	if timeout < 0 {
		return context.WithCancel(context.Background())
	}
	return context.WithTimeout(context.Background(), time.Duration(timeout)*time.Millisecond)
}

// byteSize returns the bytes of a dense tensor.
func byteSize(dtype tensor.DType, shape []C.int64_t) (int, error) {
	size := dtype.Size()
	if size == 0 {
		return 0, invalid("%d is not an element type", dtype)
	}
	for _, extent := range shape {
		if extent < 0 || extent > 0 && size > maxBytes/int(extent) {
			return 0, invalid("the shape %v is negative or too large", shape)
		}
		size *= int(extent)
	}
	return size, nil
}

func dataOf(given *C.godali_data) (core.Data, error) {
	if err := sized("data", given); err != nil {
		return core.Data{}, err
	}
	count, rank := int(given.count), int(given.ndim)
	if count < 0 || count > maxSamples || rank < 0 || rank > maxRank {
		return core.Data{}, invalid("data cannot have %d samples of %d dimensions", count, rank)
	}
	step, listed := rank, count*rank
	if given.uniform != 0 {
		step, listed = 0, rank
	}
	extents, err := array("shapes", given.shapes, listed)
	if err != nil {
		return core.Data{}, err
	}
	data := core.Data{DType: tensor.DType(given.dtype), Layout: C.GoString(given.layout),
		Shapes: tensor.NewShapes(count, rank), Addrs: make([]uintptr, count), DeviceID: int(given.device_id)}
	if given.device_id != C.GODALI_HOST {
		data.Device = tensor.GPU
	}
	next := uintptr(given.data)
	for i := range count {
		shape := extents[i*step:][:rank]
		size, err := byteSize(data.DType, shape)
		if err != nil {
			return core.Data{}, err
		}
		for d, extent := range shape {
			data.Shapes.At(i)[d] = int(extent)
		}
		data.Addrs[i], next = next, next+uintptr(size)
	}
	if given.samples != nil {
		copy(data.Addrs, unsafe.Slice((*uintptr)(unsafe.Pointer(given.samples)), count))
	}
	return data, nil
}
