// Package device is the line between godali and a GPU: memory, streams, events and commands.
package device

import (
	"errors"
	"time"
	"unsafe"
)

// ErrOutOfMemory is wrapped by every allocation that fails for want of memory.
var ErrOutOfMemory = errors.New("out of memory")

// Stream is a CUstream. The values of other frameworks' streams are valid too.
type Stream uintptr

// DefaultStream is CUDA's legacy default stream.
const DefaultStream Stream = 1

// Event is a CUevent.
type Event uintptr

// Device is one GPU. Its methods may be called from any goroutine.
type Device interface {
	Ordinal() int
	Name() string

	Alloc(size int) (uintptr, error)
	Free(addr uintptr) error
	AllocPinned(size int) (uintptr, error)
	FreePinned(addr uintptr) error

	// NewStream returns a stream that does not synchronise with the default one.
	NewStream() (Stream, error)
	DestroyStream(stream Stream) error
	// NewEvent returns an event that keeps time, and whose Await sleeps rather than spins.
	NewEvent() (Event, error)
	DestroyEvent(event Event) error

	// Submit enqueues the commands in order and returns without waiting for them.
	Submit(stream Stream, commands []Command) error
	Reached(event Event) (bool, error)
	Await(event Event) error
	Elapsed(from, to Event) (time.Duration, error)
	// Synchronize waits for all work on the GPU, other frameworks' too.
	Synchronize() error
}

// Action says what a Command does.
type Action uint8

// The actions, with the fields of Command that each one reads.
const (
	Copy   Action = iota // Size bytes from Src to Dst, each in host, pinned or device memory
	Launch               // Kernel(Samples, Tiles) on Size thread blocks
	Record               // Event
	Wait                 // for Event
)

// Command is one step of a stream.
type Command struct {
	Action         Action
	Dst, Src       uintptr
	Size           int
	Kernel         *Kernel
	Samples, Tiles uintptr
	Event          Event
}

// Tile is the work of one thread block: the Index-th part of a sample.
type Tile struct{ Sample, Index uint32 }

// Kernel is a function of (sample descriptors, tiles), built for both the GPU and the host.
type Kernel struct {
	// Module is the source file's name without its ending, and Name the entry point within it.
	Module, Name string
	Threads      int
	// SharedBytes is the dynamic shared memory of a block. It may be above 48 KiB.
	SharedBytes int
	// Host runs count tiles on the calling thread.
	Host func(samples, tiles uintptr, count int)
}

// Queue is where primitives send their work: a GPU stream, or the pipeline's threads.
// What it allocates lives until the batch is done.
type Queue interface {
	OnGPU() bool
	// Scratch returns uninitialised memory for kernels, aligned to 256 bytes.
	Scratch(size int) (uintptr, error)
	// Borrow is Scratch for the launches that use queues. Later work may overwrite the memory.
	Borrow(size int, use func(addr uintptr) error) error
	// Stage returns zeroed memory for the host to fill before its next Launch, and the address at
	// which kernels read it. Both are aligned to 16 bytes.
	Stage(size int) (host unsafe.Pointer, addr uintptr, err error)
	// Launch runs the kernel on count staged tiles, after all earlier work of the queue.
	Launch(kernel *Kernel, samples, tiles uintptr, count int)
}

// Pointer turns the address of memory that is not on the Go heap into a pointer.
func Pointer(addr uintptr) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&addr))
}

// Slice views count values at a host address that is not on the Go heap.
func Slice[T any](addr uintptr, count int) []T {
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*T)(Pointer(addr)), count)
}
