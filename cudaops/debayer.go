package cudaops

// #include "debayer.h"
import "C"

import "godali/internal/device"

var debayerKernel = newKernel("debayer", &C.godali_kernel_debayer)

// DebayerMethod says how missing colours are found.
type DebayerMethod int

// The methods. All but DebayerGray give three channels.
const (
	DebayerBilinear  DebayerMethod = C.GODALI_DEBAYER_BILINEAR
	DebayerEdgeAware DebayerMethod = C.GODALI_DEBAYER_EDGE_AWARE
	DebayerGradients DebayerMethod = C.GODALI_DEBAYER_GRADIENTS
	DebayerGray      DebayerMethod = C.GODALI_DEBAYER_GRAY
	DebayerChroma    DebayerMethod = C.GODALI_DEBAYER_CHROMA
)

// Frame is a dense image and the place of its result. It has at least one pixel, and under 2^29.
type Frame struct {
	Source, Target uintptr
	Height, Width  int
}

// Mosaic is a frame of even height and width, with a blue sensor at a row and a column of 0 or 1.
type Mosaic struct {
	Frame
	BlueRow, BlueColumn int
}

// Debayer makes RGB or grey images of mosaics whose elements have 1 or 2 bytes.
func Debayer(queue device.Queue, mosaics []Mosaic, method DebayerMethod, elementSize int) error {
	described := make([]C.godali_mosaic, len(mosaics))
	for i, m := range mosaics {
		described[i] = C.godali_mosaic{source: C.uint64_t(m.Source), target: C.uint64_t(m.Target),
			height: C.int32_t(m.Height), width: C.int32_t(m.Width), blue_row: C.int32_t(m.BlueRow),
			blue_column: C.int32_t(m.BlueColumn), method: C.int32_t(method), wide: C.int32_t(elementSize - 1)}
		// As in OpenCV.
		if method == DebayerGradients && min(m.Height, m.Width) < 8 {
			described[i].method = C.GODALI_DEBAYER_BILINEAR
		}
	}
	addr, err := stageCopy(queue, described)
	if err != nil {
		return err
	}
	tilesOf := func(i int) int { return ceilDiv(mosaics[i].Height*mosaics[i].Width, C.GODALI_DEBAYER_TILE) }
	return launch(queue, addr, len(mosaics), tilesOf, debayerKernel)
}
