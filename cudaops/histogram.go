package cudaops

// #include "histogram.h"
import "C"

import "godali/internal/device"

var (
	countLevelsKernel    = newKernel("histogram", &C.godali_kernel_count_levels)
	equalizeLevelsKernel = newKernel("histogram", &C.godali_kernel_equalize_levels)
)

// Levels is the entries in a table of Equalize.
const Levels = C.GODALI_LEVELS

// Histogram is a region in one channel of a uint8 image. Beyond the image, it reflects.
type Histogram struct {
	Image                    Plane
	Channel                  int
	Left, Top, Width, Height int
	// Limit, unless it is 0, is the most that a level counts. All levels share the excess.
	Limit int
	// Table is where the result goes.
	Table uintptr
}

// Equalize writes, for each region, the table that makes its levels equally frequent.
func Equalize(queue device.Queue, histograms []Histogram) error {
	if len(histograms) == 0 {
		return nil
	}
	tilesOf := func(i int) int { return ceilDiv(histograms[i].Width*histograms[i].Height, C.GODALI_HISTOGRAM_TILE) }
	const tileBytes = 4 * Levels
	tiles := 0
	for i := range histograms {
		tiles += tilesOf(i)
	}
	counts, err := queue.Scratch(tiles * tileBytes)
	if err != nil {
		return err
	}
	staged, addr, err := stage[C.godali_histogram](queue, len(histograms))
	if err != nil {
		return err
	}
	for i, h := range histograms {
		staged[i] = C.godali_histogram{
			source: C.uint64_t(h.Image.Addr) + C.uint64_t(h.Channel), counts: C.uint64_t(counts), table: C.uint64_t(h.Table),
			image_width: C.uint32_t(h.Image.Extents[2]), image_height: C.uint32_t(h.Image.Extents[1]), step: C.uint32_t(h.Image.Channels),
			left: C.uint32_t(h.Left), top: C.uint32_t(h.Top), width: C.uint32_t(h.Width), height: C.uint32_t(h.Height), limit: C.uint32_t(h.Limit),
		}
		counts += uintptr(tilesOf(i) * tileBytes)
	}
	if err := launch(queue, addr, len(histograms), tilesOf, countLevelsKernel); err != nil {
		return err
	}
	return launch(queue, addr, len(histograms), func(int) int { return 1 }, equalizeLevelsKernel)
}
