package cudaops

// #include "recompress.h"
import "C"

import "godali/internal/device"

var (
	recompressBlocks = newKernel("recompress", &C.godali_kernel_recompress_blocks)
	recompressColor  = newKernel("recompress", &C.godali_kernel_recompress_color)
)

// Recompression is an RGB frame of bytes, with the steps of luma's and chroma's quantisers, row by row.
type Recompression struct {
	Frame
	Steps *[2][64]uint8
}

// Recompress gives the pixels that libjpeg would after writing and reading each frame with 4:2:0 sampling.
func Recompress(queue device.Queue, frames []Recompression) error {
	if len(frames) == 0 {
		return nil
	}
	described, tiles, planeBytes := make([]C.godali_recompression, len(frames)), make([]int, len(frames)), 0
	for i, frame := range frames {
		job := &described[i]
		job.source = C.uint64_t(frame.Source)
		job.image = C.jpeg_image{output: C.uint64_t(frame.Target), format: C.JPEG_RGB,
			width: C.int32_t(frame.Width), height: C.int32_t(frame.Height)}
		for table := range frame.Steps {
			for k, step := range frame.Steps[table] {
				job.steps[table][k] = C.uint8_t(step)
			}
		}
		for c, sampling := range [3]int{1, 2, 2} {
			width, height := ceilDiv(frame.Width, sampling), ceilDiv(frame.Height, sampling)
			wide, high := ceilDiv(width, 8), ceilDiv(height, 8)
			job.image.component[c] = C.jpeg_component{plane: C.uint64_t(planeBytes), width: C.int32_t(width), height: C.int32_t(height),
				blocks_wide: C.int32_t(wide), blocks_high: C.int32_t(high), first_tile: C.int32_t(tiles[i])}
			planeBytes += 64 * wide * high
			tiles[i] += ceilDiv(wide*high, C.GODALI_RECOMPRESS_BLOCKS)
		}
	}
	planes, err := queue.Scratch(planeBytes)
	if err != nil {
		return err
	}
	for i := range described {
		for c := range described[i].image.component {
			described[i].image.component[c].plane += C.uint64_t(planes)
		}
	}
	addr, err := stageCopy(queue, described)
	if err != nil {
		return err
	}
	if err := launch(queue, addr, len(frames), func(i int) int { return tiles[i] }, recompressBlocks); err != nil {
		return err
	}
	// Up to three more, because the kernel starts at an aligned address.
	colorTiles := func(i int) int { return ceilDiv(frames[i].Width*frames[i].Height+3, C.JPEG_COLOR_PIXELS) }
	return launch(queue, addr, len(frames), colorTiles, recompressColor)
}
