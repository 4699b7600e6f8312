package cudaops

// #include "normalize.h"
import "C"

import (
	"math"
	"unsafe"

	"godali/core/tensor"
	"godali/internal/device"
)

var normalizeKernel = newKernel("normalize", &C.godali_kernel_normalize)

// The element types that Normalize reads and writes.
var (
	NormalizeSources = []tensor.DType{
		tensor.Uint8, tensor.Int16, tensor.Uint16, tensor.Int32, tensor.Float16, tensor.Float32}
	NormalizeTargets = []tensor.DType{tensor.Float32, tensor.Float16, tensor.BFloat16, tensor.Uint8, tensor.Int8}
)

// MaxNormalizeRank is the most dimensions that Normalize takes.
const MaxNormalizeRank = C.GODALI_NORMALIZE_OUTER_DIMS + 1

// Channel says what becomes of a channel: (element - Mean) * Scale, and Fill where there is no element.
type Channel struct{ Mean, Scale, Fill float32 }

// Span is Count indexes from Start.
type Span struct{ Start, Count int }

// CopiedDim is a dimension of a copy, and how it walks the source.
type CopiedDim struct {
	// Extent and Stride are the source's, in elements.
	Extent, Stride int
	// Window may reach outside the source.
	Window   Span
	Reversed bool
}

// Normalization is the copy of one sample.
type Normalization struct {
	Source, Target uintptr
	// Dims is in the order of the target, which is dense.
	Dims [MaxNormalizeRank]CopiedDim
	// Channels has an entry for each channel of the target.
	Channels []Channel
}

// NormalizeFormat is what the samples of a batch have in common. The rank is 2 or more.
type NormalizeFormat struct {
	Source, Target   tensor.DType
	Rank, ChannelDim int
}

// Normalize crops, pads, flips, transposes, normalises and casts samples in one pass.
func Normalize(queue device.Queue, format NormalizeFormat, samples []Normalization) error {
	if len(samples) == 0 {
		return nil
	}
	channels, err := stageChannels(queue, len(samples), func(i int) []Channel { return samples[i].Channels })
	if err != nil {
		return err
	}
	staged, addr, err := stage[C.godali_normalize](queue, len(samples))
	if err != nil {
		return err
	}
	tiles := make([]int, len(samples))
	for i := range samples {
		if tiles[i], err = samples[i].describe(&staged[i], format); err != nil {
			return err
		}
		staged[i].channels = C.uint64_t(channels[i])
	}
	return launch(queue, addr, len(samples), func(i int) int { return tiles[i] }, normalizeKernel)
}

// describe fills in the kernel's descriptor, and returns the number of tiles.
func (n *Normalization) describe(to *C.godali_normalize, format NormalizeFormat) (int, error) {
	unit := C.godali_normalize_dim{extent: 1, high: 1}
	*to = C.godali_normalize{
		source: C.uint64_t(n.Source), target: C.uint64_t(n.Target),
		source_type: C.int32_t(format.Source), target_type: C.int32_t(format.Target),
		outer: [...]C.godali_normalize_dim{unit, unit, unit, unit}, interleaved: unit,
		channel_dim: C.int32_t(format.ChannelDim),
	}
	pixelDim := format.Rank - 1
	if format.ChannelDim == pixelDim {
		pixelDim, to.channel_dim = pixelDim-1, -1
	}
	lines, length := 1, 1
	for d, dim := range n.Dims[:format.Rank] {
		if dim.Window.Count > math.MaxInt32 {
			return 0, errTooLarge
		}
		described, origin := dim.describe()
		to.origin += C.int64_t(origin)
		switch {
		case d < pixelDim:
			to.outer[d], lines = described, lines*dim.Window.Count
		case d == pixelDim:
			to.pixels, length = described, dim.Window.Count
		default:
			to.interleaved, length = described, length*dim.Window.Count
		}
	}
	to.lines = C.int32_t(lines)
	return runTiles(lines, length)
}

// describe also returns the source offset of the window's first index.
func (d CopiedDim) describe() (C.godali_normalize_dim, int) {
	count, first, stride := d.Window.Count, d.Window.Start, d.Stride
	low, high := min(max(-first, 0), count), min(max(d.Extent-first, 0), count)
	if d.Reversed {
		first, stride, low, high = first+count-1, -stride, count-high, count-low
	}
	return C.godali_normalize_dim{
		stride: C.int64_t(stride), extent: C.int32_t(count), low: C.int32_t(low), high: C.int32_t(high),
	}, first * d.Stride
}

// stageChannels returns the address of each sample's channels. Neighbours that share a slice share the copy.
func stageChannels(queue device.Queue, count int, of func(i int) []Channel) ([]uintptr, error) {
	repeats := func(i int) bool {
		return i > 0 && len(of(i)) == len(of(i-1)) && unsafe.SliceData(of(i)) == unsafe.SliceData(of(i-1))
	}
	total := 0
	for i := range count {
		if !repeats(i) {
			total += len(of(i))
		}
	}
	staged, addr, err := stage[Channel](queue, max(total, 1))
	if err != nil {
		return nil, err
	}
	addrs, used := make([]uintptr, count), 0
	for i := range addrs {
		if repeats(i) {
			addrs[i] = addrs[i-1]
			continue
		}
		addrs[i] = addr + uintptr(used)*unsafe.Sizeof(Channel{})
		used += copy(staged[used:], of(i))
	}
	return addrs, nil
}
