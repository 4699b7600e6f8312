package readers

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"godali/core/internal/dataset/arrays"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
)

var roiArgs = []op.Arg{
	{Name: "roi_start", Type: op.Ints, PerSample: true, Doc: "The first index of the region on each of roi_axes."},
	{Name: "rel_roi_start", Type: op.Floats, PerSample: true, Doc: "roi_start, as a fraction of the array's extent."},
	{Name: "roi_end", Type: op.Ints, PerSample: true, Doc: "The index after the region's last on each of roi_axes."},
	{Name: "rel_roi_end", Type: op.Floats, PerSample: true, Doc: "roi_end, as a fraction of the array's extent."},
	{Name: "roi_shape", Type: op.Ints, PerSample: true, Doc: "The region's extent on each of roi_axes, in place of an end."},
	{Name: "rel_roi_shape", Type: op.Floats, PerSample: true, Doc: "roi_shape, as a fraction of the array's extent."},
	{Name: "roi_axes", Type: op.Ints, Doc: "The dimensions that the region's coordinates refer to. By default, all."},
	{Name: "out_of_bounds_policy", Type: op.String, Default: "error",
		Doc: `What a region that leaves the array gives: "error", "pad" or "trim_to_shape".`},
	{Name: "fill_value", Type: op.Float, Default: 0.0, Doc: "The value to pad with."},
}

// roi is the part of each array that readers.numpy takes.
type roi struct {
	// start and stop name the arguments that are given, if any.
	start, stop   string
	starts, stops op.Values
	axes          []int64
	policy        string
	fill          float64
}

func newROI(args op.Args) (r roi, err error) {
	r = roi{axes: args.Ints("roi_axes"), policy: args.String("out_of_bounds_policy"), fill: args.Float("fill_value")}
	if !slices.Contains([]string{"error", "pad", "trim_to_shape"}, r.policy) {
		return r, op.BadArg("out_of_bounds_policy", `must be "error", "pad" or "trim_to_shape", not %q`, r.policy)
	}
	for _, arg := range roiArgs {
		chosen := &r.stop
		if strings.HasSuffix(arg.Name, "start") {
			chosen = &r.start
		}
		if !arg.PerSample || !args.Has(arg.Name) {
			continue
		} else if *chosen != "" {
			return r, op.BadArg(arg.Name, "cannot be given together with %q", *chosen)
		}
		*chosen = arg.Name
	}
	return r, nil
}

func (r *roi) given() bool { return r.start != "" || r.stop != "" }

// bind returns the region with a batch's coordinates.
func (r roi) bind(ctx *op.Context) *roi {
	if r.start != "" {
		r.starts = ctx.Values(r.start)
	}
	if r.stop != "" {
		r.stops = ctx.Values(r.stop)
	}
	return &r
}

func (r *roi) read(s *sample, file *storage.File) error {
	array := &s.array
	if err := array.OpenNPY(file); err != nil {
		return err
	}
	if r.given() {
		if err := r.place(array, r.starts.At(s.place), r.stops.At(s.place)); err != nil {
			return err
		}
	}
	if r.policy == "error" && !array.Inside() {
		return fmt.Errorf("the region of shape %v at %v leaves the array of shape %v: see out_of_bounds_policy",
			array.Extent, array.Anchor, array.Shape)
	}
	box, err := s.reserve(0, array.DType, array.Extent...)
	if err != nil {
		return err
	}
	if !array.Inside() && len(box) > 0 {
		op.StoreFor(array.DType)(addressOf(box), 0, r.fill)
		for filled := array.DType.Size(); filled < len(box); {
			filled += copy(box[filled:], box[:filled])
		}
	}
	return array.Read(file, box)
}

// coordinate returns a bound's number for an axis, and that number in elements.
func coordinate(name string, numbers []float64, axis, extent int) (number, elements float64) {
	number = numbers[min(axis, len(numbers)-1)]
	if !strings.HasPrefix(name, "rel_") {
		return number, number
	}
	// DALI scales fractions in single precision.
	return float64(float32(number)), float64(float32(number) * float32(extent))
}

func (r *roi) place(array *arrays.Reader, starts, stops []float64) error {
	rank, count := len(array.Shape), len(r.axes)
	if count == 0 {
		count = rank
	}
	if len(starts) > 1 && len(starts) != count {
		return op.BadArg(r.start, "has %d numbers for %d axes", len(starts), count)
	} else if len(stops) > 1 && len(stops) != count {
		return op.BadArg(r.stop, "has %d numbers for %d axes", len(stops), count)
	}
	var taken uint64
	for axis := range count {
		dim := axis
		if len(r.axes) > 0 {
			if dim = int(r.axes[axis]); dim < 0 {
				dim += rank
			}
		}
		if dim < 0 || dim >= rank || taken&(1<<dim) != 0 {
			return op.BadArg("roi_axes", "must name different dimensions out of the array's %d, not %v", rank, r.axes)
		}
		taken |= 1 << dim
		extent := array.Shape[dim]
		fraction, from, to := 0.0, 0.0, float64(extent)
		if len(starts) > 0 {
			fraction, from = coordinate(r.start, starts, axis, extent)
		}
		if len(stops) > 0 {
			var number float64
			if number, to = coordinate(r.stop, stops, axis, extent); r.start == "rel_roi_start" && r.stop == "rel_roi_shape" {
				to = (fraction + number) * float64(extent)
			} else if strings.HasSuffix(r.stop, "shape") {
				to += from
			}
		}
		if !(from <= to && from > -1<<48 && to < 1<<48) {
			return fmt.Errorf("the region cannot go from %v to %v in dimension %d", from, to, dim)
		}
		first, end := int(math.Round(from)), int(math.Round(to))
		if r.policy == "trim_to_shape" {
			first, end = min(max(first, 0), extent), min(max(end, 0), extent)
		}
		array.Anchor[dim], array.Extent[dim] = first, end-first
	}
	return nil
}
