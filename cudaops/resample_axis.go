package cudaops

// #include "resample.h"
import "C"

import (
	"cmp"
	"math"
	"slices"

	"godali/core/tensor"
	"godali/internal/device"
)

var resampleAxisKernel = newKernel("resample_axis", &C.godali_kernel_resample_axis)

// passPlan follows a sample from pass to pass.
type passPlan struct {
	order [3]int
	reads [3]Span
	// What the next pass reads: its address, its extents, and its strides for frames, slices and rows.
	addr    uintptr
	extents [3]int
	strides [3]int
}

func (r *Resampling) planPasses(format ResampleFormat) passPlan {
	// Of axes that shrink alike the width comes last, as its pass is the dearest.
	plan := passPlan{order: [3]int{Depth, Height, Width}, extents: [3]int{1, 1, 1}}
	shrinkage := func(axis int) int {
		_, exponent := math.Frexp(float64(r.Axes[axis].step))
		return exponent + min(Width-axis, 1)
	}
	slices.SortStableFunc(plan.order[format.firstAxis():], func(a, b int) int {
		return cmp.Compare(shrinkage(b), shrinkage(a))
	})
	held, skipped := plan.extents, [3]int{}
	for axis := format.firstAxis(); axis <= Width; axis++ {
		plan.reads[axis] = r.Axes[axis].Reads()
		plan.extents[axis], held[axis] = plan.reads[axis].Count, r.Axes[axis].Held.Count
		skipped[axis] = plan.reads[axis].Start - r.Axes[axis].Held.Start
	}
	plan.strides = denseStrides(held, r.Channels)
	offset := skipped[Depth]*plan.strides[1] + skipped[Height]*plan.strides[2] + skipped[Width]*r.Channels
	plan.addr = r.Source + uintptr(offset*format.Source.Size())
	return plan
}

func denseStrides(extents [3]int, channels int) [3]int {
	row := extents[Width] * channels
	return [3]int{row * extents[Height] * extents[Depth], row * extents[Height], row}
}

// resampleAxes takes one axis at a time, those that shrink most first so that little lies between.
func resampleAxes(queue device.Queue, format ResampleFormat, samples []*Resampling) error {
	if len(samples) == 0 {
		return nil
	}
	plans := make([]passPlan, len(samples))
	for i, sample := range samples {
		if plans[i] = sample.planPasses(format); plans[i].strides[2] > math.MaxInt32 {
			return errTooLarge
		}
	}
	tables, err := makeTaps(queue, format, samples, func(i, axis int) int { return plans[i].reads[axis].Start })
	for pass := format.firstAxis(); pass <= Width && err == nil; pass++ {
		err = resamplePass(queue, format, samples, plans, pass, tables)
	}
	return err
}

func resamplePass(queue device.Queue, format ResampleFormat, samples []*Resampling, plans []passPlan, pass int,
	tables func(i, axis int) C.godali_taps) (err error) {
	tiles, elements := make([]int, len(samples)), 0
	for i, sample := range samples {
		extents, axis := &plans[i].extents, plans[i].order[pass]
		extents[axis] = sample.Axes[axis].Window.Count
		lines, length := sample.Frames*extents[Depth]*extents[Height], extents[Width]*sample.Channels
		if tiles[i], err = runTiles(lines, length); err != nil {
			return err
		}
		elements += lines * length
	}
	from, to, scratch := tensor.Float32, format.Result, uintptr(0)
	if pass == format.firstAxis() {
		from = format.Source
	}
	if pass < Width {
		to = tensor.Float32
		if scratch, err = queue.Scratch(4 * elements); err != nil {
			return err
		}
	}
	staged, addr, err := stage[C.godali_resample_axis](queue, len(samples))
	if err != nil {
		return err
	}
	for i, sample := range samples {
		plan, target := &plans[i], sample.Target
		strides := denseStrides(plan.extents, sample.Channels)
		if pass < Width {
			target, scratch = scratch, scratch+uintptr(4*sample.Frames*strides[0])
		}
		staged[i] = C.godali_resample_axis{
			source: C.uint64_t(plan.addr), target: C.uint64_t(target),
			source_type: C.int32_t(from), target_type: C.int32_t(to),
			axis: C.int32_t(plan.order[pass]), taps: tables(i, plan.order[pass]),
			frame_stride: C.int64_t(plan.strides[0]), slice_stride: C.int64_t(plan.strides[1]),
			row_stride: C.int64_t(plan.strides[2]),
			lines:      C.int32_t(sample.Frames * plan.extents[Depth] * plan.extents[Height]),
			depth:      C.int32_t(plan.extents[Depth]), height: C.int32_t(plan.extents[Height]),
			width: C.int32_t(plan.extents[Width]), channels: C.int32_t(sample.Channels),
		}
		plan.addr, plan.strides = target, strides
	}
	return launch(queue, addr, len(samples), func(i int) int { return tiles[i] }, resampleAxisKernel)
}
