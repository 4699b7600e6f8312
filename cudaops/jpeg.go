package cudaops

/*
#include "jpeg_image.h"
#include "launch.h"

extern const godali_kernel godali_kernel_jpeg_tables, godali_kernel_jpeg_count, godali_kernel_jpeg_unstuff,
    godali_kernel_jpeg_synchronize, godali_kernel_jpeg_stitch, godali_kernel_jpeg_index,
    godali_kernel_jpeg_sum_dc, godali_kernel_jpeg_idct, godali_kernel_jpeg_color;
*/
import "C"

import (
	"godali/internal/device"
)

var (
	jpegTables      = newKernel("jpeg", &C.godali_kernel_jpeg_tables)
	jpegCount       = newKernel("jpeg", &C.godali_kernel_jpeg_count)
	jpegUnstuff     = newKernel("jpeg", &C.godali_kernel_jpeg_unstuff)
	jpegSynchronize = newKernel("jpeg", &C.godali_kernel_jpeg_synchronize)
	jpegStitch      = newKernel("jpeg", &C.godali_kernel_jpeg_stitch)
	jpegIndex       = newKernel("jpeg", &C.godali_kernel_jpeg_index)
	jpegSumDC       = newKernel("jpeg", &C.godali_kernel_jpeg_sum_dc)
	jpegIDCT        = newKernel("jpeg", &C.godali_kernel_jpeg_idct)
	jpegColor       = newKernel("jpeg", &C.godali_kernel_jpeg_color)
)

// MaxJPEGScanBytes keeps positions in bits within 32 bits.
const MaxJPEGScanBytes = 500 << 20

// JPEGFormat is the channels that the decoder writes, interleaved.
type JPEGFormat int

// The formats.
const (
	JPEGRGB   JPEGFormat = C.JPEG_RGB
	JPEGBGR   JPEGFormat = C.JPEG_BGR
	JPEGGray  JPEGFormat = C.JPEG_GRAY
	JPEGYCbCr JPEGFormat = C.JPEG_YCBCR
)

// JPEGComponent is a component of a JPEG.
type JPEGComponent struct {
	// H and V are its blocks in an MCU, 1 or 2.
	H, V int
	// Quantization is the address of its table's values, which are 16 bits wide if Wide.
	Quantization uintptr
	Wide         bool
}

// JPEG is a region to decode from a grey or YCbCr file that has one sequential Huffman scan. The first
// component has the highest resolution, and the other two are alike.
type JPEG struct {
	Width, Height int
	Components    int
	Component     [3]JPEGComponent
	// Huffman has the addresses of the DC and AC tables of the first component, and then of the others.
	// The last two are zero if all components share theirs.
	Huffman [4]uintptr
	// FirstLongCode is the lowest 16-bit prefix of a code of more than 10 bits, or 1<<16 if there is none.
	FirstLongCode int
	// RestartInterval counts MCUs, or is zero.
	RestartInterval int
	// Scan runs from the first coded byte to the end of the file.
	Scan      uintptr
	ScanBytes int
	// Coefficients, unless zero, stands in for the scan. See NeededBlocks.
	Coefficients uintptr

	X, Y, RegionWidth, RegionHeight int
	Orientation                     JPEGOrientation
	Format                          JPEGFormat
	Output                          uintptr
}

// JPEGOrientation turns a region as it is written. Its bits, from the lowest, mirror x, mirror y,
// and then transpose.
type JPEGOrientation uint8

// JPEGBlocks is a rectangle of a component's blocks, whose coefficients start at Offset.
type JPEGBlocks struct{ X, Y, Wide, High, Offset int }

// NeededBlocks returns the blocks that the region needs, and the bytes of their Coefficients: 64
// int16 a block, in zigzag order.
func (file *JPEG) NeededBlocks() (needed [3]JPEGBlocks, size int) {
	var image C.jpeg_image
	planJPEGBlocks(&image, file)
	for i, c := range image.component[:image.components] {
		needed[i] = JPEGBlocks{int(c.block_x), int(c.block_y), int(c.blocks_wide), int(c.blocks_high), size}
		size += jpegBlockBytes * needed[i].Wide * needed[i].High
	}
	return needed, size
}

const jpegBlockBytes = 128

// JPEGFindings is what the kernels have learnt of one file.
type JPEGFindings C.jpeg_findings

// Sound reports whether the region was written, with the pixels that libjpeg-turbo gives.
func (f *JPEGFindings) Sound() bool {
	return f.complete != 0 && f.bad_markers|f.bad_codes|f.overflow == 0
}

// DecodeJPEG queues the decoding of count files, which describe fills in one by one. It returns the
// address of their JPEGFindings.
func DecodeJPEG(queue device.Queue, count int, describe func(i int, file *JPEG)) (uintptr, error) {
	found, findings, err := stage[JPEGFindings](queue, count)
	if err != nil {
		return 0, err
	}
	images, addr, err := stage[C.jpeg_image](queue, count)
	if err != nil {
		return 0, err
	}
	var file JPEG
	scratchBytes := uintptr(0)
	for i := range images {
		describe(i, &file)
		if file.Coefficients == 0 {
			planJPEG(&images[i], &file)
		} else {
			found[i].complete = 1
		}
		planJPEGBlocks(&images[i], &file)
		images[i].findings = C.uint64_t(findings + uintptr(i)*C.sizeof_jpeg_findings)
		scratchBytes = placeJPEGScratch(&images[i], scratchBytes)
	}
	return findings, queue.Borrow(int(scratchBytes), func(scratch uintptr) error {
		for i := range images {
			scratch = placeJPEGScratch(&images[i], scratch)
		}
		return launchJPEG(queue, images, addr)
	})
}

func launchJPEG(queue device.Queue, images []C.jpeg_image, addr uintptr) error {
	const passesOverScans = 6
	for index, pass := range []struct {
		kernels []*device.Kernel
		tiles   func(image *C.jpeg_image) int
	}{
		{[]*device.Kernel{jpegTables}, func(*C.jpeg_image) int { return C.JPEG_TABLES }},
		{[]*device.Kernel{jpegCount, jpegUnstuff}, jpegPieces},
		{[]*device.Kernel{jpegSynchronize}, jpegRuns},
		{[]*device.Kernel{jpegStitch}, func(*C.jpeg_image) int { return 1 }},
		{[]*device.Kernel{jpegIndex}, jpegRuns},
		{[]*device.Kernel{jpegSumDC}, func(image *C.jpeg_image) int { return int(image.components) }},
		{[]*device.Kernel{jpegIDCT}, jpegIDCTTiles},
		{[]*device.Kernel{jpegColor}, jpegColorTiles},
	} {
		tiles := func(i int) int {
			if index < passesOverScans && images[i].scan == 0 {
				return 0
			}
			return pass.tiles(&images[i])
		}
		if err := launch(queue, addr, len(images), tiles, pass.kernels...); err != nil {
			return err
		}
	}
	return nil
}

func planJPEG(image *C.jpeg_image, file *JPEG) {
	luma := &file.Component[0]
	mcusWide, mcusHigh := ceilDiv(file.Width, 8*luma.H), ceilDiv(file.Height, 8*luma.V)
	intervalMCUs := mcusWide * mcusHigh
	if file.RestartInterval > 0 {
		intervalMCUs = file.RestartInterval
	}
	image.scan, image.scan_bytes = C.uint64_t(file.Scan), C.uint32_t(file.ScanBytes)
	for i, table := range file.Huffman {
		image.huffman[i] = C.uint64_t(table)
	}
	image.mcus_wide, image.interval_mcus = C.uint32_t(mcusWide), C.uint32_t(intervalMCUs)
	image.intervals = C.uint32_t(ceilDiv(mcusWide*mcusHigh, intervalMCUs))

	for i, component := range file.Component[:file.Components] {
		image.component[i].first_slot = C.int32_t(image.mcu_blocks)
		image.mcu_blocks += C.uint32_t(component.H * component.V)
	}
	image.blocks = C.uint32_t(mcusWide*mcusHigh) * image.mcu_blocks
	image.period, image.luma_blocks = image.mcu_blocks, C.uint32_t(luma.H*luma.V)
	if file.Huffman[2] == 0 {
		// With one pair of tables a decoder could never tell its place in the MCU, and need not.
		image.period = 1
	}
	if file.FirstLongCode < C.JPEG_LONG_CODES_FROM {
		image.has_rare_codes = 1
	}
}

// planJPEGBlocks finds the blocks that the region needs.
func planJPEGBlocks(image *C.jpeg_image, file *JPEG) {
	image.output, image.format = C.uint64_t(file.Output), C.int32_t(file.Format)
	image.x, image.y = C.int32_t(file.X), C.int32_t(file.Y)
	image.width, image.height = C.int32_t(file.RegionWidth), C.int32_t(file.RegionHeight)
	image.orientation = C.int32_t(file.Orientation)
	if file.RegionWidth == 0 || file.RegionHeight == 0 {
		return
	}
	if image.components = C.int32_t(file.Components); file.Format == JPEGGray {
		image.components = 1
	}
	luma, tiles, coefficients := &file.Component[0], 0, file.Coefficients
	for i, from := range file.Component[:image.components] {
		width, x, wide := jpegBlockSpan(file.Width, luma.H/from.H, file.X, file.RegionWidth)
		height, y, high := jpegBlockSpan(file.Height, luma.V/from.V, file.Y, file.RegionHeight)
		to := &image.component[i]
		to.quantization, to.ac_table = C.uint64_t(from.Quantization), 1
		if i > 0 && image.period > 1 {
			to.ac_table = 3
		}
		if from.Wide {
			to.wide_quantization = 1
		}
		to.h, to.v, to.width, to.height = C.int32_t(from.H), C.int32_t(from.V), C.int32_t(width), C.int32_t(height)
		to.block_x, to.block_y, to.blocks_wide, to.blocks_high = C.int32_t(x), C.int32_t(y), C.int32_t(wide), C.int32_t(high)
		if coefficients != 0 {
			to.coefficients = C.uint64_t(coefficients)
			coefficients += uintptr(jpegBlockBytes * wide * high)
		}
		to.first_tile = C.int32_t(tiles)
		tiles += ceilDiv(wide*high, C.JPEG_IDCT_BLOCKS)
		image.needed_mcus = max(image.needed_mcus, C.uint32_t(ceilDiv(y+high, from.V))*image.mcus_wide)
	}
}

// jpegBlockSpan returns a plane's samples along one axis, and the blocks under a span of pixels.
// Upsampling reads one sample further on each side.
func jpegBlockSpan(pixels, ratio, from, length int) (samples, first, count int) {
	shift := ratio - 1
	samples = (pixels + shift) >> shift
	first = max(from>>shift-shift, 0) / 8
	return samples, first, min((from+length-1)>>shift+shift, samples-1)/8 + 1 - first
}

// placeJPEGScratch lays an image's working memory out from an address, and returns its end.
func placeJPEGScratch(image *C.jpeg_image, next uintptr) uintptr {
	take := func(size int) C.uint64_t {
		start := next
		next += uintptr(size+31) &^ 31
		return C.uint64_t(start)
	}
	const readAhead = 32
	image.tables = take(C.JPEG_TABLES * C.JPEG_TABLE_BYTES)
	image.piece_counts = take(4 * jpegPieces(image))
	image.stream = take(int(image.scan_bytes) + readAhead)
	image.limits = take(4 * int(image.intervals))
	image.chunks = take(4 * ceilDiv(int(image.scan_bytes), C.JPEG_CHUNK_BYTES))
	image.runs = take(C.sizeof_jpeg_run * (jpegRuns(image) + 1))
	image.starts = take(8 * int(image.needed_mcus*image.mcu_blocks))
	for i := range image.components {
		component := &image.component[i]
		component.plane = take(64 * int(component.blocks_wide) * int(component.blocks_high))
	}
	return next
}

// jpegPieces includes the piece in which the end of the scan lies, even if it has no bytes.
func jpegPieces(image *C.jpeg_image) int {
	return (int(image.scan&15)+int(image.scan_bytes))/C.JPEG_PIECE_BYTES + 1
}

func jpegRuns(image *C.jpeg_image) int {
	return ceilDiv(int(image.scan_bytes), C.JPEG_CHUNK_BYTES*C.JPEG_RUN_CHUNKS)
}

func jpegIDCTTiles(image *C.jpeg_image) int {
	if image.components == 0 {
		return 0
	}
	last := &image.component[image.components-1]
	return int(last.first_tile) + ceilDiv(int(last.blocks_wide)*int(last.blocks_high), C.JPEG_IDCT_BLOCKS)
}

// jpegColorTiles allows for the three pixels by which a tile may be moved to align its words.
func jpegColorTiles(image *C.jpeg_image) int {
	if image.components == 0 {
		return 0
	}
	return ceilDiv(int(image.width)*int(image.height)+3, C.JPEG_COLOR_PIXELS)
}
