package exec

import (
	"sync/atomic"

	"godali/core/internal/memory"
)

// slab is the memory of one kind that a run's branches share. Their sizes differ from batch to batch
// far more than their sum does, so the pool could not keep a block for each.
type slab struct {
	block        *memory.Block
	used, wanted int
}

// slabSizes is what the branches of recent batches have needed, for each kind of memory.
type slabSizes [memory.Device + 1]atomic.Int64

// carve returns memory for a step in a branch. It is not counted, and so is never handed over.
func (r *run) carve(kind memory.Kind, size int) (*memory.Block, error) {
	const alignment = 256
	if kind == memory.Device {
		r.awaitAdmission()
	}
	r.carving.Lock()
	defer r.carving.Unlock()
	size = (max(size, 1) + alignment - 1) &^ (alignment - 1)
	slab := &r.slabs[kind]
	if slab.block == nil || slab.used+size > slab.block.Size {
		expected := int(r.slabSizes[kind].Load())
		if slab.block != nil {
			expected /= 4
		}
		block, err := r.block(kind, max(size, expected), &r.commands)
		if err != nil {
			return nil, err
		}
		slab.block, slab.used = block, 0
	}
	slab.used, slab.wanted = slab.used+size, slab.wanted+size
	return &memory.Block{Addr: slab.block.Addr + uintptr(slab.used-size), Size: size, Kind: kind}, nil
}

// noteSlabs follows a rise at once, and forgets an unusual batch slowly.
func (r *run) noteSlabs() {
	for kind, slab := range r.slabs {
		before := r.slabSizes[kind].Load()
		r.slabSizes[kind].Store(max(int64(slab.wanted), before-before/256))
	}
}
