package main

// #include "internal.h"
import "C"

import (
	"fmt"
	"sync"
	"unsafe"

	"godali/core"
	"godali/core/tensor"
)

var (
	// loans holds a reference for each exported tensor.
	loans = newTable[batch]("tensor")
	// collecting lets a run know that what was given back before it is in the pool again.
	collecting     sync.Mutex
	startCollector = sync.OnceFunc(func() {
		go func() {
			for {
				C.await_returned()
				collectLoans()
			}
		}()
	})
)

//export batchLend
func batchLend(id C.uint64_t, view *C.godali_view, stream C.godali_stream,
	versioned **C.DLManagedTensorVersioned, legacy **C.DLManagedTensor) *C.godali_error {
	return withBatch(id, func(b *batch) error {
		if versioned == nil && legacy == nil {
			return invalid("tensor is NULL")
		}
		if err := checkView(view, b.Size()); err != nil {
			return err
		}
		loan := C.new_loan(0, C.uintptr_t(b.Addr(0))+C.uintptr_t(view.offset), C.int32_t(b.DeviceID()),
			view.dtype, view.ndim, view.shape)
		if loan == nil {
			return fmt.Errorf("exporting a tensor: %w", core.ErrOutOfMemory)
		}
		startCollector()
		b.Retain()
		loan.owner = C.uintptr_t(loans.add(&batch{Batch: b.Batch, streams: []uintptr{streamOf(stream)}}))
		if versioned != nil {
			*versioned = &loan.versioned
		} else {
			*legacy = &loan.legacy
		}
		return nil
	})
}

func checkView(view *C.godali_view, available int) error {
	if err := sized("view", view); err != nil {
		return err
	}
	shape, err := array("shape", view.shape, int(view.ndim))
	if err != nil {
		return err
	}
	size, err := byteSize(tensor.DType(view.dtype), shape)
	if err == nil && (size > available || view.offset > C.size_t(available-size)) {
		return invalid("a view of %d bytes at %d does not fit in a batch of %d", size, view.offset, available)
	}
	return err
}

// collectLoans releases the tensors whose deleters have run.
func collectLoans() {
	collecting.Lock()
	defer collecting.Unlock()
	loan := C.take_returned()
	if loan == nil {
		return
	}
	defer C.end_returns()
	for loan != nil {
		// Nobody is left to tell of an error, which means that the CUDA context is gone.
		_ = recovering(func() error {
			b, err := loans.remove(C.uint64_t(loan.owner))
			if err != nil {
				return err
			}
			return b.release()
		})
		spent := loan
		loan = loan.next
		C.free(unsafe.Pointer(spent))
	}
}
