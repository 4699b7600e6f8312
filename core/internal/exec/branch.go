package exec

import (
	"sync/atomic"

	"godali/core/internal/graph"
	"godali/core/internal/memory"
	"godali/core/internal/op"
)

// branch is the part of a run that meets a condition.
type branch struct {
	samples []op.Sample
	// places is the index of each sample in the outer branch.
	places []int
	// skipped says that nothing runs in the branch. A batch with no samples skips nothing, as its
	// outputs still need their types.
	skipped bool
}

// enter returns a branch's samples, which it finds when they are first needed.
func (r *run) enter(planned *graph.Branch) (*branch, error) {
	if planned == nil {
		return &r.whole, nil
	}
	if known := r.branches[planned.Index]; known != nil {
		return known, nil
	}
	outer, err := r.enter(planned.Outer)
	if err != nil || outer.skipped {
		return outer, err
	}
	predicate, err := r.value(planned.Predicate())
	if err != nil {
		return nil, err
	}
	truths, entered := op.Numbers(predicate), &branch{}
	for i, sample := range outer.samples {
		// The deciding step refuses a predicate that is not one number.
		if truth := truths.At(i); (len(truth) > 0 && truth[0] != 0) == planned.Holds {
			entered.samples, entered.places = append(entered.samples, sample), append(entered.places, i)
		}
	}
	entered.skipped = len(entered.samples) == 0 && len(outer.samples) > 0
	r.branches[planned.Index] = entered
	return entered, nil
}

// narrow picks the samples of an inner branch, which has been entered, from a result of an outer one.
func (r *run) narrow(batch *op.Batch, outer, inner *graph.Branch) *op.Batch {
	if inner == outer || len(r.branches[inner.Index].samples) == batch.Len() {
		return batch
	}
	places := append([]int(nil), r.branches[inner.Index].places...)
	for between := inner.Outer; between != outer; between = between.Outer {
		for i, place := range places {
			places[i] = r.branches[between.Index].places[place]
		}
	}
	return batch.Pick(places)
}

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
