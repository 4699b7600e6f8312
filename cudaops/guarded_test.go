package cudaops

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"godali/internal/device"
)

// guardedQueue runs kernels at once. Each buffer holds garbage and ends at a page that faults.
type guardedQueue struct {
	tb       testing.TB
	mappings [][]byte
}

func newGuardedQueue(tb testing.TB) *guardedQueue {
	queue := &guardedQueue{tb: tb}
	tb.Cleanup(queue.free)
	return queue
}

func (q *guardedQueue) free() {
	for _, mapping := range q.mappings {
		if err := unix.Munmap(mapping); err != nil {
			q.tb.Error(err)
		}
	}
	q.mappings = nil
}

// buffer returns size bytes at the last multiple of alignment before the guard.
func (q *guardedQueue) buffer(size, alignment int) uintptr {
	page := unix.Getpagesize()
	usable := (size/page + 1) * page
	mapping, err := unix.Mmap(-1, 0, usable+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		err = unix.Mprotect(mapping[usable:], unix.PROT_NONE)
	}
	if err != nil {
		q.tb.Fatal(err)
	}
	q.mappings = append(q.mappings, mapping)
	for i := range usable {
		mapping[i] = 0xA5
	}
	return uintptr(unsafe.Pointer(&mapping[(usable-size)/alignment*alignment]))
}

func (q *guardedQueue) holding(data []byte) uintptr {
	addr := q.buffer(len(data), 1)
	copy(device.Slice[byte](addr, len(data)), data)
	return addr
}

func (*guardedQueue) OnGPU() bool { return false }

func (q *guardedQueue) Borrow(size int, use func(uintptr) error) error {
	return use(q.buffer(size, 32))
}

func (q *guardedQueue) Scratch(size int) (uintptr, error) { return q.buffer(size, 32), nil }

func (q *guardedQueue) Stage(size int) (unsafe.Pointer, uintptr, error) {
	addr := q.buffer(size, 16)
	clear(device.Slice[byte](addr, size))
	return device.Pointer(addr), addr, nil
}

func (*guardedQueue) Launch(kernel *device.Kernel, samples, tiles uintptr, count int) {
	kernel.Host(samples, tiles, count)
}

// withEachInstructionSet calls work with each set that this processor has.
func withEachInstructionSet(work func(set int)) {
	best := instructionSet
	defer func() { instructionSet = best }()
	for instructionSet = 0; instructionSet <= best; instructionSet++ {
		work(instructionSet)
	}
}
