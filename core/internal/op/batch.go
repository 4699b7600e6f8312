package op

import (
	"godali/core/internal/memory"
	"godali/core/tensor"
	"godali/internal/device"
)

// Batch is a list of dense, row-major samples. It is never changed once its operator has returned.
type Batch struct {
	DType  tensor.DType
	Layout string
	Shapes tensor.Shapes
	Device tensor.Device
	// Addrs is the start of each sample, within one of Blocks.
	Addrs  []uintptr
	Blocks []*memory.Block
	// Source names where sample i came from, such as its file. The executor passes it on from an
	// operator's first input. It may be nil.
	Source func(i int) string
	// Places is set in an output from which bad samples were left out. It has the index that each
	// sample would have had otherwise.
	Places []int
	// Pending stands in for Addrs in a batch whose elements are not computed yet.
	Pending Pending
}

// Len is the number of samples.
func (b *Batch) Len() int { return b.Shapes.Len() }

// Size is the bytes in sample i.
func (b *Batch) Size(i int) int { return b.Shapes.Volume(i) * b.DType.Size() }

// Bytes views sample i of a host batch.
func (b *Batch) Bytes(i int) []byte { return device.Slice[byte](b.Addrs[i], b.Size(i)) }

// Contiguous reports whether the samples follow one another in one block.
func (b *Batch) Contiguous() bool {
	for i := 1; i < b.Len(); i++ {
		if b.Addrs[i] != b.Addrs[i-1]+uintptr(b.Size(i-1)) {
			return false
		}
	}
	return len(b.Blocks) == 1
}

// Retain adds a reference to the batch's memory.
func (b *Batch) Retain() {
	for _, block := range b.Blocks {
		block.Retain()
	}
}

// Release drops a reference to the batch's memory.
func (b *Batch) Release() {
	for _, block := range b.Blocks {
		block.Release()
	}
}
