// Package emulator is a device.Device for tests on machines with no GPU. Its memory is the host's,
// and its kernels are their host builds, so everything above the driver runs as it does on a GPU.
package emulator

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"godali/internal/device"
)

const (
	pageSize = 4096
	poison   = 0xA5
)

// GPU runs commands as they are submitted. Fresh memory holds garbage, and ends at a guard page.
type GPU struct {
	mu       sync.Mutex
	mappings map[uintptr][]byte
	streams  map[device.Stream]bool
	events   map[device.Event]time.Time
	handles  uintptr
}

// New returns a GPU with nothing allocated.
func New() *GPU {
	return &GPU{mappings: map[uintptr][]byte{}, streams: map[device.Stream]bool{},
		events: map[device.Event]time.Time{}, handles: 16}
}

// Live counts the allocations, streams and events that have not been freed.
func (g *GPU) Live() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.mappings) + len(g.streams) + len(g.events)
}

func (*GPU) Ordinal() int { return 0 }

func (*GPU) Name() string { return "emulated GPU" }

func (g *GPU) Alloc(size int) (uintptr, error) {
	size = (size + pageSize - 1) &^ (pageSize - 1)
	addr, err := unix.MmapPtr(-1, 0, nil, uintptr(size+pageSize), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return 0, device.ErrOutOfMemory
	}
	mapping := device.Slice[byte](uintptr(addr), size+pageSize)
	mapping[0] = poison
	for filled := 1; filled < size; filled *= 2 {
		copy(mapping[filled:size], mapping[:filled])
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mappings[uintptr(addr)] = mapping
	return uintptr(addr), unix.Mprotect(mapping[size:], unix.PROT_NONE)
}

func (g *GPU) Free(addr uintptr) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	mapping := g.mappings[addr]
	delete(g.mappings, addr)
	return unix.MunmapPtr(device.Pointer(addr), uintptr(len(mapping)))
}

func (g *GPU) AllocPinned(size int) (uintptr, error) { return g.Alloc(size) }

func (g *GPU) FreePinned(addr uintptr) error { return g.Free(addr) }

func (g *GPU) NewStream() (device.Stream, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.handles++
	g.streams[device.Stream(g.handles)] = true
	return device.Stream(g.handles), nil
}

func (g *GPU) DestroyStream(stream device.Stream) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.streams, stream)
	return nil
}

func (g *GPU) NewEvent() (device.Event, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.handles++
	g.events[device.Event(g.handles)] = time.Time{}
	return device.Event(g.handles), nil
}

func (g *GPU) DestroyEvent(event device.Event) error {
	_, err := g.recorded(event)
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.events, event)
	return err
}

func (g *GPU) Submit(_ device.Stream, commands []device.Command) error {
	for _, command := range commands {
		switch command.Action {
		case device.Copy:
			copy(device.Slice[byte](command.Dst, command.Size), device.Slice[byte](command.Src, command.Size))
		case device.Launch:
			command.Kernel.Host(command.Samples, command.Tiles, command.Size)
		case device.Record:
			g.mu.Lock()
			g.events[command.Event] = time.Now()
			g.mu.Unlock()
		case device.Wait:
			if err := g.Await(command.Event); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *GPU) Reached(event device.Event) (bool, error) { return true, g.Await(event) }

func (g *GPU) Await(event device.Event) error {
	_, err := g.recorded(event)
	return err
}

func (g *GPU) Elapsed(from, to device.Event) (time.Duration, error) {
	start, err := g.recorded(from)
	if err != nil {
		return 0, err
	}
	end, err := g.recorded(to)
	return end.Sub(start), err
}

func (*GPU) Synchronize() error { return nil }

func (g *GPU) recorded(event device.Event) (time.Time, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	when, ok := g.events[event]
	if !ok {
		return when, fmt.Errorf("event %d does not exist", event)
	}
	return when, nil
}
