//go:build cuda

package driver

// #include "calls.h"
import "C"

import (
	"embed"

	"gorgonia.org/cu"

	"godali/internal/device"
)

// The Makefile compiles one fatbin from each cudaops/*.cpp.
//
//go:embed fatbin/*.fatbin
var fatbins embed.FS

type entryPoint struct{ module, name string }

type function struct {
	handle C.uintptr_t
	// sharedBytes is the dynamic shared memory that the driver has agreed to so far.
	sharedBytes int
}

// function returns a kernel's CUfunction. A module is loaded when its first kernel is launched.
func (g *gpu) function(kernel *device.Kernel) (C.uintptr_t, error) {
	g.kernelsLock.Lock()
	defer g.kernelsLock.Unlock()
	key := entryPoint{kernel.Module, kernel.Name}
	if known, ok := g.functions[key]; ok && known.sharedBytes >= kernel.SharedBytes {
		return known.handle, nil
	}
	err := g.do("loading kernel "+kernel.Name, func() error {
		module, err := g.module(kernel.Module)
		if err != nil {
			return err
		}
		found, err := module.Function(kernel.Name)
		if err != nil {
			return translate(err)
		}
		handle := cast[C.uintptr_t](found)
		if err := check(C.driver_allow_shared(handle, C.int(kernel.SharedBytes))); err != nil {
			return err
		}
		g.functions[key] = function{handle, kernel.SharedBytes}
		return nil
	})
	return g.functions[key].handle, err
}

func (g *gpu) module(name string) (cu.Module, error) {
	if module, ok := g.modules[name]; ok {
		return module, nil
	}
	image, err := fatbins.ReadFile("fatbin/" + name + ".fatbin")
	if err != nil {
		return cu.Module{}, err
	}
	module, err := cu.LoadData(string(image))
	if err == nil {
		g.modules[name] = module
	}
	return module, translate(err)
}
