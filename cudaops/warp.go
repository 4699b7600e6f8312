package cudaops

// #include "warp.h"
import "C"

import (
	"unsafe"

	"godali/core/tensor"
	"godali/internal/device"
)

var (
	warpKernel      = newKernel("warp", &C.godali_kernel_warp)
	warpPhotoKernel = newKernel("warp", &C.godali_kernel_warp_photo)
)

// Mapping is how a target pixel finds its place in the source, where pixel (0, 0) spans 0 to 1.
type Mapping uint8

// The mappings. All but Affine are for images.
const (
	// Affine applies Matrix to (x, y, z, 1) at the pixel's centre.
	Affine Mapping = C.GODALI_AFFINE
	// Perspective goes on to divide by the third result.
	Perspective Mapping = C.GODALI_PERSPECTIVE
	// Maps reads the place from MapX and MapY, and adds Matrix[0][0].
	Maps Mapping = C.GODALI_MAPS
	// Waves moves the pixel's corner by MapX at its row and MapY at its column.
	Waves Mapping = C.GODALI_WAVES
	// Sphere scales the distance from the middle by itself.
	Sphere Mapping = C.GODALI_SPHERE
	// Jitter draws, with Key, one of Matrix[0][0] whole steps along each axis.
	Jitter Mapping = C.GODALI_JITTER
)

// WarpFills is the most channels that have a fill of their own. The others share the last.
const WarpFills = C.GODALI_WARP_FILLS

// Warping fills one plane from another.
type Warping struct {
	Source, Target Plane
	IsVolume       bool
	Mapping        Mapping
	Matrix         [3][4]float32
	// MapX and MapY hold float32.
	MapX, MapY uintptr
	Key        uint64
	// Taps is 1 for the nearest pixel, 2 for linear, 4 for cubic and 6 for Lanczos interpolation.
	Taps int
	// Border must be Constant if the source is empty.
	Border Border
	// Fill must hold values of the source's type.
	Fill [WarpFills]float32
}

// isPhoto picks out the commonest warp, which has a kernel of its own with the same results.
func (w *Warping) isPhoto() bool {
	return w.Mapping == Affine && !w.IsVolume && w.Taps <= 2 &&
		w.Source.Type == tensor.Uint8 && w.Target.Type == tensor.Uint8 && w.Target.Channels == 3
}

// StageFloats returns an address at which kernels read the values.
func StageFloats(queue device.Queue, values []float32) (uintptr, error) {
	return stageCopy(queue, values)
}

// Warp computes the targets, in one launch.
func Warp(queue device.Queue, warpings []Warping) error {
	if len(warpings) == 0 {
		return nil
	}
	staged, addr, err := stage[C.godali_warp](queue, len(warpings))
	if err != nil {
		return err
	}
	kernel := warpPhotoKernel
	for i := range warpings {
		w := &warpings[i]
		if !w.isPhoto() {
			kernel = warpKernel
		}
		staged[i] = C.godali_warp{
			source: C.uint64_t(w.Source.Addr), source_type: C.uint8_t(w.Source.Type), source_extent: extents32(w.Source.Extents),
			target: C.uint64_t(w.Target.Addr), target_type: C.uint8_t(w.Target.Type), target_extent: extents32(w.Target.Extents),
			map_x: C.uint64_t(w.MapX), map_y: C.uint64_t(w.MapY), key: C.uint64_t(w.Key), channels: C.int32_t(w.Target.Channels),
			matrix: *(*[12]C.float)(unsafe.Pointer(&w.Matrix)), fill: *(*[WarpFills]C.float)(unsafe.Pointer(&w.Fill)),
			mapping: C.uint8_t(w.Mapping), taps: C.uint8_t(w.Taps), border: C.uint8_t(w.Border),
		}
		if w.IsVolume {
			staged[i].is_volume = 1
		}
	}
	return launch(queue, addr, len(warpings), func(i int) int {
		extents := warpings[i].Target.Extents
		return extents[0] * ceilDiv(extents[1], C.GODALI_WARP_TILE_HEIGHT) * ceilDiv(extents[2], C.GODALI_WARP_TILE_WIDTH)
	}, kernel)
}
