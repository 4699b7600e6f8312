package cudaops

// #include "filter.h"
import "C"

import "godali/internal/device"

var (
	convolveKernel = newKernel("filter", &C.godali_kernel_convolve)
	rankKernel     = newKernel("filter", &C.godali_kernel_rank_filter)
)

// Statistic is what a filter makes of the values in a window.
type Statistic uint8

// The statistics.
const (
	WeightedSum Statistic = C.GODALI_WEIGHTED_SUM
	Least       Statistic = C.GODALI_LEAST
	Greatest    Statistic = C.GODALI_GREATEST
	// Median takes windows of under 2^16 values.
	Median Statistic = C.GODALI_MEDIAN
)

// Filtering computes each element of a plane from a window in the same channel of another.
type Filtering struct {
	Source, Target Plane
	// The window of target pixel p starts at p - Anchor in the source.
	Window, Anchor [3]int
	Border         Border
	// Fill must be a value of the source's type.
	Fill float32
	// Weights is the index of the window's first weight.
	Weights int
	// Addend, unless it is 0, holds a float32 to add to each weighted sum. It may be the target.
	Addend uintptr
}

// FilterPlanes computes the targets, in one launch. No source may be empty.
func FilterPlanes(queue device.Queue, statistic Statistic, filterings []Filtering, weights []float32) error {
	if len(filterings) == 0 {
		return nil
	}
	base, err := stageCopy(queue, weights)
	if err != nil {
		return err
	}
	staged, addr, err := stage[C.godali_filter](queue, len(filterings))
	if err != nil {
		return err
	}
	for i := range filterings {
		f := &filterings[i]
		staged[i] = C.godali_filter{
			source: C.uint64_t(f.Source.Addr), source_type: C.uint8_t(f.Source.Type), source_extent: extents32(f.Source.Extents),
			target: C.uint64_t(f.Target.Addr), target_type: C.uint8_t(f.Target.Type), target_extent: extents32(f.Target.Extents),
			weights: C.uint64_t(base) + C.uint64_t(4*f.Weights), addend: C.uint64_t(f.Addend),
			window: extents32(f.Window), anchor: extents32(f.Anchor), channels: C.int32_t(f.Target.Channels),
			fill: C.float(f.Fill), statistic: C.uint8_t(statistic), border: C.uint8_t(f.Border),
		}
	}
	kernel := rankKernel
	if statistic == WeightedSum {
		kernel = convolveKernel
	}
	return launch(queue, addr, len(filterings), func(i int) int {
		target := &filterings[i].Target
		runs := target.Extents[0] * target.Extents[1] * ceilDiv(target.Extents[2]*target.Channels, C.GODALI_FILTER_RUN)
		return ceilDiv(runs, C.GODALI_FILTER_TILE/C.GODALI_FILTER_RUN)
	}, kernel)
}
