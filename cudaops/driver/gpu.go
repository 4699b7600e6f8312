//go:build cuda

package driver

// #include "calls.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"gorgonia.org/cu"

	"godali/internal/device"
)

type gpu struct {
	ordinal int
	name    string
	context C.uintptr_t

	kernelsLock sync.Mutex
	modules     map[string]cu.Module
	functions   map[entryPoint]function
}

// cast converts between gorgonia.org/cu's handles, which hide one pointer each, and integers.
func cast[To, From any](from From) To { return *(*To)(unsafe.Pointer(&from)) }

// do calls the driver in this GPU's context, and leaves the thread as it found it: it may be one of
// the host program's. The action is named in the error.
func (g *gpu) do(action string, call func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	visit := C.driver_enter(g.context)
	err := check(visit.result)
	if err == nil {
		defer C.driver_leave(visit)
		err = call()
	}
	if err != nil {
		return fmt.Errorf("GPU %d: %s: %w", g.ordinal, action, err)
	}
	return nil
}

func (g *gpu) Ordinal() int { return g.ordinal }

func (g *gpu) Name() string { return g.name }

func (g *gpu) Alloc(size int) (uintptr, error) {
	var addr cu.DevicePtr
	err := g.do(fmt.Sprintf("allocating %d bytes", size), func() (err error) {
		addr, err = cu.MemAlloc(int64(max(size, 1)))
		return translate(err)
	})
	return uintptr(addr), err
}

func (g *gpu) Free(addr uintptr) error {
	return g.do("freeing memory", func() error { return translate(cu.MemFree(cu.DevicePtr(addr))) })
}

func (g *gpu) AllocPinned(size int) (uintptr, error) {
	var addr unsafe.Pointer
	err := g.do(fmt.Sprintf("allocating %d bytes of pinned host memory", size), func() error {
		return check(C.cuMemHostAlloc(&addr, C.size_t(max(size, 1)), C.CU_MEMHOSTALLOC_PORTABLE))
	})
	return uintptr(addr), err
}

func (g *gpu) FreePinned(addr uintptr) error {
	return g.do("freeing pinned memory", func() error {
		return translate(cu.MemFreeHost(device.Pointer(addr)))
	})
}

func (g *gpu) NewStream() (device.Stream, error) {
	var stream cu.Stream
	err := g.do("creating a stream", func() (err error) {
		stream, err = cu.MakeStream(cu.NonBlocking)
		return translate(err)
	})
	return cast[device.Stream](stream), err
}

func (g *gpu) DestroyStream(stream device.Stream) error {
	handle := cast[cu.Stream](stream)
	return g.do("destroying a stream", func() error { return translate(handle.Destroy()) })
}

func (g *gpu) NewEvent() (device.Event, error) {
	var event cu.Event
	err := g.do("creating an event", func() (err error) {
		event, err = cu.MakeEvent(cu.BlockingSyncEvent)
		return translate(err)
	})
	return cast[device.Event](event), err
}

func (g *gpu) DestroyEvent(event device.Event) error {
	handle := cast[cu.Event](event)
	return g.do("destroying an event", func() error { return translate(cu.DestroyEvent(&handle)) })
}

func (g *gpu) Reached(event device.Event) (reached bool, err error) {
	err = g.do("querying an event", func() error {
		err := cast[cu.Event](event).Query()
		if errors.Is(err, cu.NotReady) {
			return nil
		}
		reached = err == nil
		return translate(err)
	})
	return reached, err
}

func (g *gpu) Await(event device.Event) error {
	return g.do("waiting for an event", func() error {
		return translate(cast[cu.Event](event).Synchronize())
	})
}

func (g *gpu) Elapsed(from, to device.Event) (time.Duration, error) {
	var milliseconds float64
	err := g.do("timing events", func() (err error) {
		milliseconds, err = cast[cu.Event](from).Elapsed(cast[cu.Event](to))
		return translate(err)
	})
	return time.Duration(milliseconds * float64(time.Millisecond)), err
}

func (g *gpu) Synchronize() error {
	return g.do("synchronising", func() error { return translate(cu.Synchronize()) })
}
