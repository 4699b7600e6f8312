package cudaops

// #include "resample.h"
import "C"

import "math"

// Filter is a way to interpolate.
type Filter uint8

// The filters.
const (
	Nearest Filter = iota
	Linear
	Cubic
	Lanczos3
	Gaussian
)

// curve is a filter as DALI defines it: not the function, but straight lines between points of it.
type curve struct {
	// radius is in source pixels when the filter is not widened to antialias.
	radius float32
	// offset finds the points in curvePoints.
	offset, points int
}

// curves describes the filters. In curvePoints each one's points are followed by two zeros.
var curves, curvePoints = func() (curves [Gaussian + 1]curve, points []float32) {
	add := func(filter Filter, radius float32, count int, at func(x float64) float64) {
		curves[filter] = curve{radius, len(points), count}
		for i := range count {
			points = append(points, float32(at(float64(radius)*math.Abs(float64(2*i)/float64(count-1)-1))))
		}
		points = append(points, 0, 0)
	}
	add(Linear, 1, 3, func(x float64) float64 { return 1 - x })
	add(Gaussian, 1, 65, func(x float64) float64 { return math.Exp(-4 * x * x) })
	add(Cubic, 2, 129, func(x float64) float64 { // Keys's, with a = -0.5
		if x > 1 {
			return -0.5 * (x - 1) * (x - 2) * (x - 2)
		}
		return 1 + x*x*(1.5*x-2.5)
	})
	add(Lanczos3, 3, 193, func(x float64) float64 {
		if x == math.Trunc(x) {
			return max(1-x, 0)
		}
		return 3 * math.Sin(math.Pi*x) * math.Sin(math.Pi*x/3) / (math.Pi * math.Pi * x * x)
	})
	return curves, points
}()

// MaxAxisExtent bounds the extents and coordinates of an Axis, so that its indexes have 32 bits.
const MaxAxisExtent = 1 << 30

// maxSupport is DALI's limit to the taps of a filter. It bounds the work for an absurd region too.
const maxSupport = 8192

// maxRunning is the longest axis whose positions are a running sum. Beyond it the sum drifts by whole
// pixels, and a small window of a huge result would take as long as all of it.
const maxRunning = 1 << 16

// Axis is how one dimension is resampled. All its arithmetic is in single precision, without fused
// operations, so that it agrees with the kernel's and DALI's.
type Axis struct {
	// Window is the part of the result to compute, in reverse order if Reversed.
	Window   Span
	Reversed bool
	// Held is the part of the source that is in memory. It must cover Reads.
	Held Span

	filter                Filter
	running               bool
	extent, size, support int
	// reach is how far the filter starts before its centre.
	start, end, reach, curveStep float32
	// Index i of the result has its first tap near the source position base + origin + i*step.
	base         int
	origin, step float32
}

// NewAxis maps the interval from start to end of a source of the given extent onto size pixels.
// With antialias the filter is widened by as much as the interval shrinks. innermost says that
// the axis is the width.
func NewAxis(extent, size int, start, end float32, filter Filter, antialias, innermost bool) Axis {
	axis := Axis{
		Window: Span{0, size}, Held: Span{0, extent},
		filter: filter, running: filter == Nearest && !innermost && size <= maxRunning,
		extent: extent, size: size, support: 1, start: start, end: end, origin: start,
	}
	if size == 0 {
		return axis
	}
	axis.step = (end - start) / float32(size)
	if filter == Nearest {
		return axis
	}
	radius, intervals := curves[filter].radius, float32(curves[filter].points-1)
	if length := max(end-start, start-end); antialias && length > float32(size) {
		radius = float32(radius*length) / float32(size)
	}
	width := 2 * radius
	if filter == Gaussian { // DALI goes by way of the deviation, which can move the width's last bit
		width = float32(4*math.Sqrt2) * float32(float64(radius/2)/math.Sqrt2)
	}
	axis.curveStep = intervals / min(width, maxSupport)
	axis.support = int(math.Ceil(float64(intervals / axis.curveStep)))
	axis.reach = intervals / 2 / axis.curveStep
	axis.origin += axis.lead()
	return axis
}

// lead is the origin's distance from the start of the region.
func (a *Axis) lead() float32 {
	if a.filter == Nearest {
		return 0
	}
	return float32(0.5*a.step) - 0.5 - a.reach
}

// taps is the number of source pixels that make one of the result.
func (a *Axis) taps() int { return min(a.support, a.extent) }

// firstTap is the first source pixel of an index of the result, as resample_taps finds it.
func (a *Axis) firstTap(index int) int {
	var whole float64
	switch {
	case a.running:
		position := a.origin + float32(0.5*a.step)
		for range index {
			position += a.step
		}
		whole = math.Floor(float64(position))
	case a.filter == Nearest:
		whole = math.Floor(float64(a.origin + float32((float32(index)+0.5)*a.step)))
	default:
		whole = math.Ceil(float64(float32(float32(index)*a.step) + a.origin))
	}
	return min(max(a.base+int(whole), 0), a.extent-a.taps())
}

// Reads returns the part of the source that the window depends on.
func (a *Axis) Reads() Span {
	if a.Window.Count == 0 || a.extent == 0 {
		return Span{}
	}
	one, other := a.firstTap(a.Window.Start), a.firstTap(a.Window.Start+a.Window.Count-1)
	return Span{min(one, other), max(one-other, other-one) + a.taps()}
}

// tablePitch is the number of entries in the axis's godali_taps.
func (a *Axis) tablePitch() int {
	return ceilDiv(a.Window.Count, C.GODALI_BAND_ROWS) * C.GODALI_BAND_ROWS
}

func (a *Axis) tableBytes() int { return 4 * a.tablePitch() * (1 + a.taps()) }

// describe returns what resample_taps needs to write the table, for a source that starts at pixel held.
func (a *Axis) describe(table, points uintptr, held int) C.godali_resample_taps {
	described := C.godali_resample_taps{
		taps:  C.godali_taps{address: C.uint64_t(table), count: C.int32_t(a.taps()), pitch: C.int32_t(a.tablePitch())},
		curve: C.uint64_t(points) + C.uint64_t(4*curves[a.filter].offset), points: C.int32_t(curves[a.filter].points),
		support: C.int32_t(a.support), curve_step: C.float(a.curveStep),
		base: C.int32_t(a.base), origin: C.float(a.origin), step: C.float(a.step),
		extent: C.int32_t(a.extent), held: C.int32_t(held),
		start: C.int32_t(a.Window.Start), size: C.int32_t(a.Window.Count), reversed: flag(a.Reversed),
	}
	if a.running {
		described.sampling = C.GODALI_NEAREST_RUNNING
	} else if a.filter == Nearest {
		described.sampling = C.GODALI_NEAREST
	}
	return described
}

func flag(set bool) C.int32_t {
	if set {
		return 1
	}
	return 0
}
