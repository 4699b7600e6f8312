package core

import (
	"fmt"

	"godali/core/internal/memory"
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
)

// Batch is a pipeline's output: dense, row-major samples, one after the other in memory that is not
// on the Go heap. It is never overwritten before its last Release, and may outlive its pipeline.
type Batch struct {
	batch *op.Batch
	pool  *memory.Pool
	gpu   device.Device
}

// Len is the number of samples.
func (b *Batch) Len() int { return b.batch.Len() }

// DType is the element type.
func (b *Batch) DType() tensor.DType { return b.batch.DType }

// Layout names the dimensions, as in "HWC". It may be empty.
func (b *Batch) Layout() string { return b.batch.Layout }

// Shapes returns the samples' shapes, which the caller must not change.
func (b *Batch) Shapes() tensor.Shapes { return b.batch.Shapes }

// Device says where the elements are.
func (b *Batch) Device() tensor.Device { return b.batch.Device }

// DeviceID returns the GPU that holds the elements, or -1.
func (b *Batch) DeviceID() int {
	if b.Device() == tensor.CPU {
		return -1
	}
	return b.gpu.Ordinal()
}

// Addr returns the start of sample i. Addr(0) is the start of the batch, even of an empty one.
func (b *Batch) Addr(i int) uintptr {
	if b.Len() == 0 {
		return b.batch.Blocks[0].Addr
	}
	return b.batch.Addrs[i]
}

// Size is the bytes in all samples.
func (b *Batch) Size() int {
	last := b.Len() - 1
	if last < 0 {
		return 0
	}
	return int(b.Addr(last)-b.Addr(0)) + b.batch.Size(last)
}

// Bytes views sample i of a batch on the CPU, until the batch is released.
func (b *Batch) Bytes(i int) []byte {
	if b.Device() != tensor.CPU {
		panic("godali: Bytes of a batch on the GPU; call ToCPU first")
	}
	return b.batch.Bytes(i)
}

// Source names where sample i came from, such as its file. It may be empty.
func (b *Batch) Source(i int) string {
	if b.batch.Source == nil {
		return ""
	}
	return b.batch.Source(i)
}

// Place returns the index that sample i would have if no bad sample had been skipped.
func (b *Batch) Place(i int) int {
	if b.batch.Places == nil {
		return i
	}
	return b.batch.Places[i]
}

// Retain adds a reference.
func (b *Batch) Retain() { b.batch.Retain() }

// Release drops a reference.
func (b *Batch) Release() { b.batch.Release() }

// UsedOn keeps the memory from being reused before the work now on a CUstream is done.
// Call it before Release for each stream that reads the batch.
func (b *Batch) UsedOn(stream uintptr) error {
	if b.Device() == tensor.CPU {
		return nil
	}
	return b.batch.Blocks[0].UsedOn(device.Stream(stream))
}

// CopyTo copies size bytes, from offset on, to host memory, or for a batch on the GPU also to device
// memory. A GPU copy follows the work now on a CUstream. It is complete when CopyTo returns.
func (b *Batch) CopyTo(addr uintptr, offset, size int, stream uintptr) error {
	if offset < 0 || size < 0 || offset+size > b.Size() {
		return fmt.Errorf("cannot copy %d bytes at %d from a batch of %d", size, offset, b.Size())
	}
	from := b.Addr(0) + uintptr(offset)
	if b.Device() == tensor.CPU || size == 0 {
		copy(device.Slice[byte](addr, size), device.Slice[byte](from, size))
		return nil
	}
	return device.Run(b.gpu, device.Stream(stream), []device.Command{{Action: device.Copy, Dst: addr, Src: from, Size: size}})
}

// ToCPU returns the batch in host memory, with a reference of its own.
func (b *Batch) ToCPU() (*Batch, error) {
	if b.Device() == tensor.CPU {
		b.Retain()
		return b, nil
	}
	like := *b.batch
	like.Device = tensor.CPU
	copied, err := op.Allocate(func(size int) (*memory.Block, error) { return b.pool.Get(memory.Host, size) }, like)
	if err != nil {
		return nil, err
	}
	host := &Batch{copied, b.pool, b.gpu}
	if err := b.CopyTo(host.Addr(0), 0, b.Size(), uintptr(device.DefaultStream)); err != nil {
		host.Release()
		return nil, err
	}
	return host, nil
}
