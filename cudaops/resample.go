package cudaops

// #include "resample.h"
import "C"

import (
	"godali/core/tensor"
	"godali/internal/device"
)

var resampleTapsKernel = newKernel("resample_taps", &C.godali_kernel_resample_taps)

// ResampleTypes are the element types that Resample reads. It writes the same type, or float32.
var ResampleTypes = []tensor.DType{tensor.Uint8, tensor.Int16, tensor.Uint16, tensor.Float32}

// The indexes of Resampling.Axes.
const (
	Depth = iota
	Height
	Width
)

// Resampling is the work on one sample, whose dimensions are (frames, depth, height, width, channels).
type Resampling struct {
	// Source holds the Held part of each axis, and Target gets its Window. Both are dense.
	Source, Target   uintptr
	Frames, Channels int
	// Axes[Depth] counts only in a volume.
	Axes [3]Axis
	// Normalize, if the format has a Finish, has an entry for each channel of the target.
	Normalize []Channel
}

// ResampleFormat is what the samples of a batch have in common.
type ResampleFormat struct {
	Source, Result tensor.DType
	Volume         bool
	// Finish, if not nil, stores what Normalize would make of the result. See CanFinish.
	Finish *Finish
}

// Finish is the form in which a normalised result is stored.
type Finish struct {
	Target tensor.DType
	// Planar puts the channels first.
	Planar bool
}

// firstAxis is the first index of Resampling.Axes that counts.
func (f ResampleFormat) firstAxis() int {
	if f.Volume {
		return Depth
	}
	return Height
}

func (r *Resampling) empty(format ResampleFormat) bool {
	for axis := format.firstAxis(); axis <= Width; axis++ {
		if r.Axes[axis].Window.Count == 0 {
			return true
		}
	}
	return r.Frames == 0 || r.Channels == 0
}

// Resample resizes samples. An element's value does not depend on the windows, or on the device.
func Resample(queue device.Queue, format ResampleFormat, samples []Resampling) error {
	images, others := make([]*Resampling, 0, len(samples)), []*Resampling(nil)
	for i := range samples {
		switch sample := &samples[i]; {
		case sample.empty(format):
		case sample.fitsTiles(format):
			images = append(images, sample)
		default:
			others = append(others, sample)
		}
	}
	if err := resampleImages(queue, format, images); err != nil {
		return err
	}
	return resampleAxes(queue, format, others)
}

// makeTaps launches the kernel that makes the tables of all axes. The table of an axis of sample i is
// then tables(i, axis), and its indexes count from the source pixel held(i, axis).
func makeTaps(queue device.Queue, format ResampleFormat, samples []*Resampling,
	held func(i, axis int) int) (tables func(i, axis int) C.godali_taps, err error) {
	first := format.firstAxis()
	perSample, bytes := Width+1-first, 0
	axisOf := func(n int) *Axis { return &samples[n/perSample].Axes[first+n%perSample] }
	for n := range len(samples) * perSample {
		bytes += axisOf(n).tableBytes()
	}
	table, err := queue.Scratch(bytes)
	if err != nil {
		return nil, err
	}
	points, pointsAddr, err := stage[float32](queue, len(curvePoints))
	if err != nil {
		return nil, err
	}
	copy(points, curvePoints)
	staged, addr, err := stage[C.godali_resample_taps](queue, len(samples)*perSample)
	if err != nil {
		return nil, err
	}
	made := make([]C.godali_taps, len(staged))
	for n := range staged {
		described := axisOf(n).describe(table, pointsAddr, held(n/perSample, first+n%perSample))
		staged[n], made[n] = described, described.taps
		table += uintptr(axisOf(n).tableBytes())
	}
	tilesOf := func(n int) int { return ceilDiv(int(made[n].pitch), C.GODALI_TAPS_THREADS) }
	return func(i, axis int) C.godali_taps { return made[i*perSample+axis-first] },
		launch(queue, addr, len(made), tilesOf, resampleTapsKernel)
}
