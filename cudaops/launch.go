// Package cudaops holds the primitives that touch pixels. Each is one C++ source, which nvcc builds
// for the GPU and the host compiler for the CPU, with a Go function that plans its launches.
//
// It serves godali's operators; its API is not for other programs.
package cudaops

/*
#cgo CXXFLAGS: -std=c++17 -O3
#include "launch.h"

static void run_loop(godali_host_loop loop, uintptr_t samples, uintptr_t tiles, int count) {
  loop(samples, tiles, count);
}
*/
import "C"

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"godali/internal/device"
)

// instructionSet indexes godali_kernel.loops.
var instructionSet = func() int {
	x86 := &cpu.X86
	switch {
	case !x86.HasAVX2 || !x86.HasFMA || !x86.HasBMI2:
		return 0
	case !x86.HasAVX512F || !x86.HasAVX512BW || !x86.HasAVX512VL || !x86.HasAVX512DQ:
		return 1
	}
	return 2
}()

// newKernel wraps a kernel of the source file module.cpp.
func newKernel(module string, defined *C.godali_kernel) *device.Kernel {
	return &device.Kernel{
		Module:      module,
		Name:        C.GoString(defined.name),
		Threads:     int(defined.threads),
		SharedBytes: int(defined.shared_bytes),
		Host: func(samples, tiles uintptr, count int) {
			C.run_loop(defined.loops[instructionSet], C.uintptr_t(samples), C.uintptr_t(tiles), C.int(count))
		},
	}
}

// stage returns count zeroed values for the host to fill, and their address for kernels.
func stage[T any](queue device.Queue, count int) ([]T, uintptr, error) {
	var element T
	host, addr, err := queue.Stage(count * int(unsafe.Sizeof(element)))
	if err != nil {
		return nil, 0, err
	}
	return unsafe.Slice((*T)(host), count), addr, nil
}

// stageCopy returns the address at which kernels read the values.
func stageCopy[T any](queue device.Queue, values []T) (uintptr, error) {
	staged, addr, err := stage[T](queue, max(len(values), 1))
	copy(staged, values)
	return addr, err
}

// launch runs the kernels, one after the other, on tilesOf(i) tiles of each of count staged samples.
func launch(queue device.Queue, samples uintptr, count int, tilesOf func(i int) int, kernels ...*device.Kernel) error {
	total := 0
	for i := range count {
		total += tilesOf(i)
	}
	if total == 0 {
		return nil
	}
	tiles, addr, err := stage[device.Tile](queue, total)
	if err != nil {
		return err
	}
	tiles = tiles[:0]
	for i := range count {
		for index := range tilesOf(i) {
			tiles = append(tiles, device.Tile{Sample: uint32(i), Index: uint32(index)})
		}
	}
	for _, kernel := range kernels {
		queue.Launch(kernel, samples, addr, total)
	}
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
