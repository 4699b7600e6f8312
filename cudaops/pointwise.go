package cudaops

// #include "pointwise.h"
import "C"

import (
	"fmt"
	"math"
	"unsafe"

	"godali/core/tensor"
	"godali/internal/device"
)

var (
	narrowPointwiseKernel = newKernel("pointwise", &C.godali_kernel_pointwise_32)
	widePointwiseKernel   = newKernel("pointwise", &C.godali_kernel_pointwise_64)
)

// Pointwise computes an expression into dense samples of the given shapes, in one launch. The shapes
// must have passed CheckElements.
func Pointwise(queue device.Queue, root *Expr, shapes tensor.Shapes, targets []uintptr) error {
	if len(targets) == 0 {
		return nil
	}
	program, err := compile(root)
	if err != nil {
		return err
	}
	instructions, err := stageCopy(queue, program.instructions)
	if err != nil {
		return err
	}
	operands, err := stageOperands(queue, program.operands, shapes)
	if err != nil {
		return err
	}
	samples, addr, err := stage[C.godali_pointwise](queue, len(targets))
	if err != nil {
		return err
	}
	size, operandBytes := root.Type.Size(), len(program.operands)*int(unsafe.Sizeof(C.godali_operand{}))
	for i, target := range targets {
		samples[i] = C.godali_pointwise{
			program: C.uint64_t(instructions), instructions: C.uint32_t(len(program.instructions)),
			operands: C.uint64_t(operands) + C.uint64_t(i*operandBytes),
			target:   C.uint64_t(target), target_size: C.uint32_t(size), elements: C.uint32_t(shapes.Volume(i)),
		}
	}
	kernel := narrowPointwiseKernel
	if program.wide {
		kernel = widePointwiseKernel
	}
	tilesOf := func(i int) int { return ceilDiv(shapes.Volume(i), C.GODALI_POINTWISE_TILE) }
	return launch(queue, addr, len(targets), tilesOf, kernel)
}

// CheckElements refuses samples that are too large for Pointwise and Copier.
func CheckElements(shapes tensor.Shapes) error {
	for i := range shapes.Len() {
		elements := 1.0
		for _, extent := range shapes.At(i) {
			elements = min(elements*float64(extent), math.MaxInt64)
		}
		if elements > math.MaxInt32 {
			return errTooManyElements(shapes.At(i))
		}
	}
	return nil
}

func errTooManyElements(shape []int) error {
	return fmt.Errorf("a sample of shape %v is too large: it must have under 2^31 elements", shape)
}

// stageOperands describes all operands of the first sample, then those of the second, and so on.
func stageOperands(queue device.Queue, operands []*Operand, shapes tensor.Shapes) (uintptr, error) {
	staged, addr, err := stage[C.godali_operand](queue, max(len(operands)*shapes.Len(), 1))
	if err != nil {
		return 0, err
	}
	for n, operand := range operands {
		var base uintptr
		if operand.Host != nil {
			if base, err = stageCopy(queue, operand.Host); err != nil {
				return 0, err
			}
		}
		for i := range shapes.Len() {
			described := &staged[i*len(operands)+n]
			if described.address = C.uint64_t(base); operand.Addrs != nil {
				described.address += C.uint64_t(operand.Addrs[i])
			}
			if err := operand.describe(described, i, shapes.At(i)); err != nil {
				return 0, err
			}
		}
	}
	return addr, nil
}

// describe joins neighbouring dimensions that the operand walks as one.
func (o *Operand) describe(to *C.godali_operand, i int, result []int) error {
	own, stride, rank := o.Shapes.At(i), max(o.Step, 1), 0
	to.extent[0] = 1
	for back := 1; back <= len(result); back++ {
		extent, step := C.uint32_t(result[len(result)-back]), C.uint32_t(0)
		if back <= len(own) && own[len(own)-back] != 1 {
			step, stride = C.uint32_t(stride), stride*own[len(own)-back]
		}
		switch {
		case extent == 0:
			return nil
		case extent == 1:
		case rank > 0 && step == to.stride[rank-1]*to.extent[rank-1]:
			to.extent[rank-1] *= extent
		case rank == len(to.extent):
			return fmt.Errorf("broadcasting %v to %v changes between repeated and other dimensions over %d times",
				own, result, rank-1)
		default:
			to.extent[rank], to.stride[rank] = extent, step
			rank++
		}
	}
	if stride > math.MaxInt32 {
		return errTooManyElements(own)
	}
	to.rank = C.uint32_t(max(rank, 1))
	return nil
}
