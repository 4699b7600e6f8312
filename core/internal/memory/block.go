package memory

import (
	"errors"
	"sync/atomic"

	"godali/internal/device"
)

// Kind is a sort of memory.
type Kind uint8

// The kinds of memory. None is on the Go heap.
const (
	Host Kind = iota
	Pinned
	Device
	kinds
)

func (k Kind) String() string { return [kinds]string{"host", "pinned", "GPU"}[k] }

// Block is a reference-counted allocation, aligned to 256 bytes. It may outlive its pool's Close.
type Block struct {
	Addr uintptr
	Size int
	Kind Kind

	pool    *Pool
	refs    atomic.Int32
	readers []device.Event // guarded by pool.mu
}

// Contains reports whether addr lies in the block.
func (b *Block) Contains(addr uintptr) bool { return addr-b.Addr < uintptr(b.Size) }

// Suits reports whether the block holds size bytes without wasting more than that.
func (b *Block) Suits(size int) bool { return b.Size >= size && b.Size <= 2*size }

// Retain adds a reference.
func (b *Block) Retain() { b.refs.Add(1) }

// Release drops a reference; the last one returns the block to its pool.
func (b *Block) Release() {
	if b.refs.Add(-1) == 0 {
		b.pool.put(b)
	}
}

// UsedOn keeps the block's next owner from writing before the stream's present work is done.
func (b *Block) UsedOn(stream device.Stream) error {
	gpu := b.pool.gpu
	event, err := gpu.NewEvent()
	if err != nil {
		return err
	}
	if gpu.Submit(stream, []device.Command{{Action: device.Record, Event: event}}) != nil {
		// The consumer has destroyed its stream, whose work may still be running.
		return errors.Join(gpu.DestroyEvent(event), gpu.Synchronize())
	}
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	b.readers = append(b.readers, event)
	return nil
}

// TakeReaders returns the events that the block's new owner must wait for, and then destroy.
func (b *Block) TakeReaders() []device.Event {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	readers := b.readers
	b.readers = nil
	return readers
}
