//go:build cuda

package driver

//go:generate sh list_symbols.sh

// #cgo CFLAGS: -Wall -Werror
// #cgo LDFLAGS: -ldl
// #include "loader.h"
import "C"

import (
	"errors"
	"fmt"
	"sync"

	"gorgonia.org/cu"

	"godali/internal/device"
)

const (
	// The kernels are compiled by CUDA 12, and run on every driver from that series on.
	minimumCUDA   = 12000
	minimumDriver = "525"
	// minimumCapability is that of the oldest architecture in the fatbins, times ten.
	minimumCapability = 75
)

var load = sync.OnceValues(func() (int, error) {
	var problem [512]C.char
	if C.driver_load(&problem[0], C.size_t(len(problem))) != 0 {
		return 0, fmt.Errorf("no NVIDIA driver was found (%s)", C.GoString(&problem[0]))
	}
	if version := cu.Version(); version >= 0 && version < minimumCUDA {
		return 0, fmt.Errorf("the NVIDIA driver is too old: it supports CUDA %d.%d, and godali needs "+
			"driver %s (CUDA 12.0) or later", version/1000, version%1000/10, minimumDriver)
	}
	switch result := C.driver_start(); result {
	case C.CUDA_SUCCESS:
	case C.CUDA_ERROR_NO_DEVICE:
		return 0, errNoDevice
	default:
		return 0, fmt.Errorf("the NVIDIA driver did not start: %w", check(result))
	}
	count, err := cu.NumDevices()
	if err == nil && count == 0 {
		err = errNoDevice
	}
	return count, err
})

var errNoDevice = errors.New("the NVIDIA driver sees no GPU (CUDA_VISIBLE_DEVICES can hide them)")

// Count returns the number of GPUs, or 0 and the reason why there is none.
func Count() (int, error) { return load() }

// Current returns the GPU of the calling thread's CUDA context, or 0 if it has no context.
func Current() int {
	if _, err := load(); err != nil {
		return 0
	}
	// Asking for the device without a context is an error that compute-sanitizer reports.
	if context, err := cu.CurrentContext(); err != nil || cast[uintptr](context) == 0 {
		return 0
	}
	current, err := cu.CurrentDevice()
	if err != nil {
		return 0
	}
	return int(current)
}

var (
	openedLock sync.Mutex
	opened     = map[int]*gpu{}
)

// Open returns a GPU. It works in the primary context, which other frameworks share, and keeps that
// context until the process ends, since their tensors may still point into it.
func Open(ordinal int) (device.Device, error) {
	count, err := load()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= count {
		return nil, fmt.Errorf("GPU %d does not exist: there are %d, numbered from 0", ordinal, count)
	}
	openedLock.Lock()
	defer openedLock.Unlock()
	if opened[ordinal] == nil {
		g, err := open(ordinal)
		if err != nil {
			return nil, fmt.Errorf("opening GPU %d: %w", ordinal, err)
		}
		opened[ordinal] = g
	}
	return opened[ordinal], nil
}

func open(ordinal int) (*gpu, error) {
	handle, err := cu.GetDevice(ordinal)
	if err != nil {
		return nil, err
	}
	name, err := handle.Name()
	if err != nil {
		return nil, err
	}
	major, minor, err := handle.ComputeCapability()
	if err != nil {
		return nil, err
	}
	if 10*major+minor < minimumCapability {
		return nil, fmt.Errorf("%s has compute capability %d.%d, and godali needs %d.%d or more",
			name, major, minor, minimumCapability/10, minimumCapability%10)
	}
	context, err := handle.RetainPrimaryCtx()
	if err != nil {
		return nil, translate(err)
	}
	return &gpu{
		ordinal:   ordinal,
		name:      name,
		context:   cast[C.uintptr_t](context),
		modules:   map[string]cu.Module{},
		functions: map[entryPoint]function{},
	}, nil
}
