package main

// #include "internal.h"
import "C"

import (
	"errors"
	"slices"
	"sync"
	"unsafe"

	"godali/core"
)

// batch is one reference to a core.Batch.
type batch struct {
	*core.Batch

	mu       sync.Mutex
	released bool
	streams  []uintptr
	// These are C memory, made when they are first asked for.
	shapes  *C.int64_t
	layout  *C.char
	sources **C.char
}

var batches = newTable[batch]("batch")

// withBatch keeps another thread from releasing the batch while it is in use.
func withBatch(id C.uint64_t, use func(*batch) error) *C.godali_error {
	return guard(func() error {
		b, err := batches.get(id)
		if err != nil {
			return err
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.released {
			return batches.stale(id)
		}
		return use(b)
	})
}

//export batchDescribe
func batchDescribe(id C.uint64_t, data *C.godali_data) *C.godali_error {
	return withBatch(id, func(b *batch) error {
		if err := sized("data", data); err != nil {
			return err
		}
		shapes := b.Shapes()
		if b.shapes == nil {
			b.copyShapes()
		}
		*data = C.godali_data{size: data.size, dtype: C.int32_t(b.DType()), device_id: C.int32_t(b.DeviceID()),
			count: C.int32_t(b.Len()), ndim: C.int32_t(shapes.Rank()), shapes: b.shapes, layout: b.layout}
		// A GPU address must not pass through a Go pointer.
		*(*uintptr)(unsafe.Pointer(&data.data)) = b.Addr(0)
		if shapes.Uniform() {
			data.uniform = 1
		}
		return nil
	})
}

func (b *batch) copyShapes() {
	shapes := b.Shapes()
	// An empty batch gets one shape of zeros, so that a uniform batch always has a first one.
	count := max(shapes.Len(), 1) * shapes.Rank()
	b.shapes, b.layout = (*C.int64_t)(C.malloc(C.size_t(count)*C.sizeof_int64_t)), C.CString(b.Layout())
	extents := unsafe.Slice(b.shapes, count)
	clear(extents)
	for i := range shapes.Len() {
		for d, extent := range shapes.At(i) {
			extents[i*shapes.Rank()+d] = C.int64_t(extent)
		}
	}
}

//export batchSources
func batchSources(id C.uint64_t, sources ***C.char) *C.godali_error {
	return withBatch(id, func(b *batch) error {
		if err := required("sources", sources); err != nil {
			return err
		}
		if b.sources == nil {
			b.copySources()
		}
		*sources = b.sources
		return nil
	})
}

// copySources makes one allocation: the pointers, followed by the text that they point into.
func (b *batch) copySources() {
	const pointerSize = int(unsafe.Sizeof(uintptr(0)))
	image, starts := make([]byte, b.Len()*pointerSize), make([]uintptr, b.Len())
	for i := range starts {
		starts[i] = uintptr(len(image))
		image = append(append(image, b.Source(i)...), 0)
	}
	memory := C.CBytes(image)
	for i, start := range starts {
		unsafe.Slice((*uintptr)(memory), len(starts))[i] = uintptr(memory) + start
	}
	b.sources = (**C.char)(memory)
}

//export batchPlaces
func batchPlaces(id C.uint64_t, first *C.int32_t, count C.int32_t) *C.godali_error {
	return withBatch(id, func(b *batch) error {
		places, err := array("places", first, int(count))
		if err != nil {
			return err
		}
		if len(places) != b.Len() {
			return invalid("count is %d, but the batch has %d samples", count, b.Len())
		}
		for i := range places {
			places[i] = C.int32_t(b.Place(i))
		}
		return nil
	})
}

//export batchUseOn
func batchUseOn(id C.uint64_t, stream C.godali_stream) *C.godali_error {
	return withBatch(id, func(b *batch) error {
		if !slices.Contains(b.streams, streamOf(stream)) {
			b.streams = append(b.streams, streamOf(stream))
		}
		return nil
	})
}

//export batchRelease
func batchRelease(id C.uint64_t) *C.godali_error {
	return guard(func() error {
		b, err := batches.remove(id)
		if err != nil {
			return err
		}
		return b.release()
	})
}

func (b *batch) release() (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.released = true
	for _, stream := range b.streams {
		err = errors.Join(err, b.UsedOn(stream))
	}
	b.Release()
	for _, memory := range []unsafe.Pointer{unsafe.Pointer(b.shapes), unsafe.Pointer(b.layout), unsafe.Pointer(b.sources)} {
		if memory != nil {
			C.free(memory)
		}
	}
	return err
}
