package cudaops

// #include "reduce.h"
import "C"

import (
	"godali/core/tensor"
	"godali/internal/device"
)

var reduceKernel = newKernel("reduce", &C.godali_kernel_reduce)

// Reduction makes one number of many.
type Reduction uint8

// The reductions. Sums of integers wrap, and extremes pass over NaN.
const (
	Sum          Reduction = C.GODALI_SUM
	SumOfSquares Reduction = C.GODALI_SUM_OF_SQUARES
	Minimum      Reduction = C.GODALI_MINIMUM
	Maximum      Reduction = C.GODALI_MAXIMUM
)

// Types returns the type that Reduce reads in place of the given one, and the type that it writes.
func (r Reduction) Types(of tensor.DType) (source, total tensor.DType) {
	source, total = of, tensor.Int64
	switch of {
	case tensor.Bool:
		source = tensor.Uint8
	case tensor.Int8, tensor.Int16, tensor.Uint16:
		source = tensor.Int32
	case tensor.Uint32:
		source = tensor.Int64
	case tensor.Uint64:
		total = of
	case tensor.Float16, tensor.BFloat16:
		source = tensor.Float32
	}
	if of.IsFloat() || r == SumOfSquares {
		total = tensor.Float64
	}
	return source, total
}

// Reduce computes, for each sample, the totals over the dimensions that are marked. The shapes must
// have passed CheckElements, with and without those dimensions. A sample's order of summation
// depends only on its shape.
func Reduce(queue device.Queue, reduction Reduction, dtype tensor.DType, shapes tensor.Shapes, reduced []bool, sources, targets []uintptr) error {
	type sample struct {
		source, target uintptr
		shape          []int
	}
	shapes = shapes.Clone()
	unfinished := make([]sample, 0, len(sources))
	for i, source := range sources {
		if keptElements(shapes.At(i), reduced) > 0 {
			unfinished = append(unfinished, sample{source, targets[i], shapes.At(i)})
		}
	}
	for len(unfinished) > 0 {
		passes, addr, err := stage[C.godali_reduce](queue, len(unfinished))
		if err != nil {
			return err
		}
		scratchBytes := 0
		for i, each := range unfinished {
			if passes[i] = planReduction(each.shape, reduced); !isReduced(each.shape, reduced) {
				scratchBytes += 8 * int(passes[i].results*passes[i].segments)
			}
		}
		var scratch uintptr
		if scratchBytes > 0 {
			if scratch, err = queue.Scratch(scratchBytes); err != nil {
				return err
			}
		}
		remaining := unfinished[:0]
		for i, each := range unfinished {
			pass := &passes[i]
			pass.source, pass.target = C.uint64_t(each.source), C.uint64_t(each.target)
			pass.source_type, pass.reduction = C.uint8_t(dtype), C.uint8_t(reduction)
			if !isReduced(each.shape, reduced) {
				pass.target, remaining = C.uint64_t(scratch), append(remaining, sample{scratch, each.target, each.shape})
				scratch += 8 * uintptr(pass.results*pass.segments)
			}
		}
		tilesOf := func(i int) int {
			return ceilDiv(int(passes[i].results), int(passes[i].width)) * int(passes[i].segments)
		}
		if err := launch(queue, addr, len(passes), tilesOf, reduceKernel); err != nil {
			return err
		}
		_, dtype = reduction.Types(dtype)
		if unfinished = remaining; reduction == SumOfSquares {
			reduction = Sum
		}
	}
	return nil
}

func keptElements(shape []int, reduced []bool) int {
	elements := 1
	for d, extent := range shape {
		if !reduced[d] {
			elements *= extent
		}
	}
	return elements
}

func isReduced(shape []int, reduced []bool) bool {
	for d, extent := range shape {
		if reduced[d] && extent != 1 {
			return false
		}
	}
	return true
}

// planReduction plans a pass over the longest run of reduced dimensions, and leaves in shape that of
// its result.
func planReduction(shape []int, reduced []bool) C.godali_reduce {
	from, to, length := 0, 0, 1
	for start := 0; start < len(shape); start++ {
		run := 1
		for d := start; d < len(shape) && reduced[d]; d++ {
			if run *= shape[d]; run > length && length > 0 || run == 0 {
				from, to, length = start, d+1, run
			}
		}
	}
	outer, inner := 1, 1
	for d, extent := range shape {
		switch {
		case d < from:
			outer *= extent
		case d >= to:
			inner *= extent
		default:
			shape[d] = 1
		}
	}
	if length == 0 {
		// Nothing is read, so all results are written at once.
		outer, inner = 1, keptElements(shape, reduced)
		for d := range shape {
			if reduced[d] {
				shape[d] = 1
			}
		}
	}
	// A short run leaves lanes idle unless a tile takes more results.
	const lanes, leastSteps = C.GODALI_REDUCE_LANES, 8
	width := min(max(inner, lanes/max(length/leastSteps, 1)), outer*inner, lanes)
	segments := max(ceilDiv(length, lanes/width*C.GODALI_REDUCE_STEPS), 1)
	if to > from {
		shape[from] = segments
	}
	return C.godali_reduce{results: C.uint32_t(outer * inner), length: C.uint32_t(length), inner: C.uint32_t(inner),
		segments: C.uint32_t(segments), width: C.uint32_t(width)}
}
