// Package memory pools the host, pinned and device memory of one pipeline.
package memory

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"godali/internal/device"
)

const (
	pageSize = 4096
	// A block that this many requests have passed over was made for an unusual batch.
	staleAfter = 4096
)

// Usage counts bytes of one kind of memory.
type Usage struct {
	InUse, Reserved, Peak int
}

type idleBlock struct {
	*Block
	since int
}

// Pool keeps released blocks whole and hands them out again. Successive batches ask for nearly the
// same sizes, so after a few of them it stops calling the driver, whose calls stall the whole GPU.
type Pool struct {
	gpu   device.Device
	limit int

	mu       sync.Mutex
	idle     [kinds][]idleBlock // longest idle first
	usage    [kinds]Usage
	requests int
	asked    [64]int // the sizes of the latest requests
	settled  bool
	closed   bool
}

// NewPool returns a pool on a GPU, or for host memory alone if gpu is nil. A positive limit caps
// its device memory, or its host memory when it has no GPU.
func NewPool(gpu device.Device, limit int) *Pool { return &Pool{gpu: gpu, limit: limit} }

// Get returns a block of at least size bytes, with one reference.
func (p *Pool) Get(kind Kind, size int) (*Block, error) {
	size = roundUp(max(size, 1))
	exact := p.note(kind, size)
	if block := p.reuse(kind, size); block != nil {
		return block, nil
	}
	// The spare room lets the block serve the next, slightly larger batch.
	spare := size / 4
	if exact || p.capped(kind) {
		spare = 0
	}
	block, err := p.allocate(kind, roundUp(size+spare))
	if errors.Is(err, device.ErrOutOfMemory) {
		p.evict(kind, func(idleBlock) bool { return true })
		return p.allocate(kind, size)
	}
	return block, err
}

// Usage reports the bytes of one kind.
func (p *Pool) Usage(kind Kind) Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.usage[kind]
}

// Close frees the idle blocks now, and the others as they are released.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.Trim()
}

// Trim frees the idle blocks.
func (p *Pool) Trim() {
	for kind := range kinds {
		p.evict(kind, func(idleBlock) bool { return true })
	}
}

func roundUp(size int) int { return (size + pageSize - 1) &^ (pageSize - 1) }

func (p *Pool) capped(kind Kind) bool { return p.limit > 0 && (kind == Device || p.gpu == nil) }

// Settle ends the first batch, whose GPU blocks have no spare room and are not kept: only now is it
// known which sizes repeat, and which blocks can be shared.
func (p *Pool) Settle() {
	p.mu.Lock()
	p.settled = true
	p.mu.Unlock()
	p.evict(Device, func(idleBlock) bool { return true })
}

// note counts a request, and reports whether it needs no spare room.
func (p *Pool) note(kind Kind, size int) (exact bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	exact = kind == Device && !p.settled || slices.Contains(p.asked[:], size)
	p.requests++
	p.asked[p.requests%len(p.asked)] = size
	return exact
}

// reuse takes the idle block that fits best, or else frees those that a new one will supersede.
func (p *Pool) reuse(kind Kind, size int) *Block {
	p.mu.Lock()
	now, idle, best := p.requests, p.idle[kind], -1
	for i, b := range idle {
		// On the host the latest block may still be cached. On the GPU the oldest is least likely
		// to have a consumer still reading it.
		if b.Suits(size) && (best < 0 || b.Size < idle[best].Size || b.Size == idle[best].Size && kind != Device) {
			best = i
		}
	}
	if best < 0 {
		p.mu.Unlock()
		p.evict(kind, func(b idleBlock) bool { return now-b.since > staleAfter })
		return nil
	}
	defer p.mu.Unlock()
	block := idle[best].Block
	p.idle[kind] = slices.Delete(idle, best, best+1)
	p.usage[kind].InUse += block.Size
	block.refs.Store(1)
	return block
}

func (p *Pool) allocate(kind Kind, size int) (*Block, error) {
	if err := p.reserve(kind, size); err != nil {
		return nil, err
	}
	addr, err := p.systemAlloc(kind, size)
	p.mu.Lock()
	defer p.mu.Unlock()
	usage := &p.usage[kind]
	if err != nil {
		usage.Reserved -= size
		return nil, fmt.Errorf("cannot allocate %d bytes of %s memory: %w", size, kind, err)
	}
	usage.InUse += size
	usage.Peak = max(usage.Peak, usage.Reserved)
	block := &Block{Addr: addr, Size: size, Kind: kind, pool: p}
	block.refs.Store(1)
	return block, nil
}

func (p *Pool) reserve(kind Kind, size int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	usage := &p.usage[kind]
	if p.capped(kind) && usage.Reserved+size > p.limit {
		return fmt.Errorf("%w: memory_limit is %d bytes, %d are in use, and %d more bytes of %s memory are needed",
			device.ErrOutOfMemory, p.limit, usage.InUse, size, kind)
	}
	usage.Reserved += size
	return nil
}

func (p *Pool) put(block *Block) {
	p.mu.Lock()
	p.usage[block.Kind].InUse -= block.Size
	closed := p.closed
	if !closed {
		p.idle[block.Kind] = append(p.idle[block.Kind], idleBlock{block, p.requests})
	}
	p.mu.Unlock()
	if closed {
		p.free(block)
	}
}

func (p *Pool) evict(kind Kind, unwanted func(idleBlock) bool) {
	var evicted []*Block
	p.mu.Lock()
	p.idle[kind] = slices.DeleteFunc(p.idle[kind], func(b idleBlock) bool {
		if !unwanted(b) {
			return false
		}
		evicted = append(evicted, b.Block)
		return true
	})
	p.mu.Unlock()
	for _, block := range evicted {
		p.free(block)
	}
}

func (p *Pool) systemAlloc(kind Kind, size int) (uintptr, error) {
	switch kind {
	case Device:
		return p.gpu.Alloc(size)
	case Pinned:
		return p.gpu.AllocPinned(size)
	}
	addr, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if errors.Is(err, unix.ENOMEM) {
		return 0, device.ErrOutOfMemory
	}
	return uintptr(addr), err
}

// free drops errors: they mean that the CUDA context is gone, and its memory with it.
func (p *Pool) free(block *Block) {
	for _, event := range block.TakeReaders() {
		_ = p.gpu.Await(event)
		_ = p.gpu.DestroyEvent(event)
	}
	switch block.Kind {
	case Device:
		_ = p.gpu.Free(block.Addr)
	case Pinned:
		_ = p.gpu.FreePinned(block.Addr)
	default:
		_ = unix.MunmapPtr(device.Pointer(block.Addr), uintptr(block.Size))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.usage[block.Kind].Reserved -= block.Size
}
