package cudaops

// #include "resample.h"
import "C"

import (
	"math"

	"godali/core/tensor"
	"godali/internal/device"
)

var resampleImageKernel = newKernel("resample_image", &C.godali_kernel_resample_image)

// unchanged is the channel maps of a result that is not normalised.
var unchanged = []Channel{{Scale: 1}, {Scale: 1}, {Scale: 1}, {Scale: 1}}

// CanFinish reports whether Resample can apply the format's Finish to the sample, for a target with
// that many channels.
func (r *Resampling) CanFinish(format ResampleFormat, channels int) bool {
	return r.Channels > 0 && channels <= C.GODALI_STRIP_CHANNELS && format.Finish.Target != tensor.Int8 &&
		r.fitsTiles(format)
}

// fitsTiles reports whether resample_image can do the sample. It must not look at the windows: the
// other path may take the axes in another order, which rounds differently.
func (r *Resampling) fitsTiles(format ResampleFormat) bool {
	// Below this, positions are exact to a fraction of a pixel, which stripWidth relies on.
	const limit = 1 << 20
	rows, columns := &r.Axes[Height], &r.Axes[Width]
	farthest := math.Abs(float64(columns.origin)) + math.Abs(float64(columns.step))*float64(columns.size)
	return format.Source == tensor.Uint8 && !format.Volume && r.Channels <= C.GODALI_STRIP_CHANNELS &&
		columns.size < limit && farthest < limit && r.stripRoom() >= 0 &&
		rows.extent*columns.extent <= math.MaxInt32/r.Channels
}

// stripRoom is how far apart, in source pixels, the first and last column of a strip may lie.
func (r *Resampling) stripRoom() int {
	const rounding = 2
	return C.GODALI_STRIP_ELEMENTS/r.Channels - r.Axes[Width].taps() - rounding
}

// stripWidth cuts the window into the fewest strips, of about equal width, that fit shared memory.
func (r *Resampling) stripWidth() int {
	columns := &r.Axes[Width]
	widest := C.GODALI_STRIP_COLUMNS
	if step := math.Abs(float64(columns.step)); step*float64(widest) > float64(r.stripRoom()) {
		widest = min(widest, int(float64(r.stripRoom())/step)+1)
	}
	// Whole vectors on the host and whole memory sectors on the GPU.
	const unit = 8
	if columns.Window.Count <= widest || widest < unit {
		return min(columns.Window.Count, widest)
	}
	strips := ceilDiv(columns.Window.Count, widest/unit*unit)
	return ceilDiv(columns.Window.Count, strips*unit) * unit
}

func resampleImages(queue device.Queue, format ResampleFormat, samples []*Resampling) error {
	if len(samples) == 0 {
		return nil
	}
	tables, err := makeTaps(queue, format, samples, func(i, axis int) int { return samples[i].Axes[axis].Held.Start })
	if err != nil {
		return err
	}
	finish, channelsOf := Finish{Target: format.Result}, func(i int) []Channel { return unchanged[:samples[i].Channels] }
	if format.Finish != nil {
		finish, channelsOf = *format.Finish, func(i int) []Channel { return samples[i].Normalize }
	}
	maps, err := stageChannels(queue, len(samples), channelsOf)
	if err != nil {
		return err
	}
	staged, addr, err := stage[C.godali_resample_image](queue, len(samples))
	if err != nil {
		return err
	}
	tiles := make([]int, len(samples))
	for i, sample := range samples {
		rows, columns := &sample.Axes[Height], &sample.Axes[Width]
		rowBytes, stripWidth, channels := columns.Held.Count*sample.Channels, sample.stripWidth(), len(channelsOf(i))
		strips, bands := ceilDiv(columns.Window.Count, stripWidth), ceilDiv(rows.Window.Count, C.GODALI_BAND_ROWS)
		minorItems := channels
		if finish.Planar {
			minorItems = stripWidth
		}
		staged[i] = C.godali_resample_image{
			source: C.uint64_t(sample.Source), target: C.uint64_t(sample.Target), channel_maps: C.uint64_t(maps[i]),
			rows: tables(i, Height), columns: tables(i, Width),
			row_bytes: C.int32_t(rowBytes), frame_bytes: C.int32_t(rowBytes * rows.Held.Count),
			channels: C.int32_t(sample.Channels), target_channels: C.int32_t(channels),
			height: C.int32_t(rows.Window.Count), width: C.int32_t(columns.Window.Count),
			target_type: C.int32_t(finish.Target), planar: flag(finish.Planar), rounds: flag(format.Result == tensor.Uint8),
			strip_width: C.int32_t(stripWidth), strips: C.int32_t(strips), bands: C.int32_t(bands),
			item_reciprocal: C.uint32_t(1<<C.GODALI_ITEM_SHIFT/minorItems + 1),
		}
		tiles[i] = sample.Frames * bands * strips
	}
	return launch(queue, addr, len(samples), func(i int) int { return tiles[i] }, resampleImageKernel)
}
