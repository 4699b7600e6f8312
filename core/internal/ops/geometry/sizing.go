package geometry

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"godali/core/internal/op"
	"godali/cudaops"
)

// sizeArgs says what part of a sample is resized, and to what size.
var sizeArgs = []op.Arg{
	{Name: "size", Type: op.Floats, PerSample: true,
		Doc: "The output's (height, width) or (depth, height, width), or one number for all. 0 leaves an extent to `mode`."},
	{Name: "resize_x", Type: op.Float, Default: 0.0, PerSample: true, Doc: "The output's width. 0 leaves it to `mode`."},
	{Name: "resize_y", Type: op.Float, Default: 0.0, PerSample: true, Doc: "The output's height. 0 leaves it to `mode`."},
	{Name: "resize_z", Type: op.Float, Default: 0.0, PerSample: true, Doc: "A volume's depth. 0 leaves it to `mode`."},
	{Name: "resize_shorter", Type: op.Float, Default: 0.0, PerSample: true,
		Doc: "The output's shortest extent, with the proportions kept. It excludes `mode`."},
	{Name: "resize_longer", Type: op.Float, Default: 0.0, PerSample: true,
		Doc: "The output's longest extent, with the proportions kept. It excludes `mode`."},
	{Name: "mode", Type: op.String, Default: "default",
		Doc: `How the size is met. "default" scales the extents left open by the mean scale of the others, and ` +
			`"stretch" does not scale them. "not_larger" and "not_smaller" keep the proportions, and make the ` +
			`output just fit into the size, or just cover it.`},
	{Name: "max_size", Type: op.Floats,
		Doc: "A limit for each extent of the output, or one for all. Modes that keep the proportions still do."},
	{Name: "roi_start", Type: op.Floats, PerSample: true,
		Doc: "The first corner of the region to resize, ordered as `size` is. It needs `roi_end`."},
	{Name: "roi_end", Type: op.Floats, PerSample: true,
		Doc: "The opposite corner of the region. A dimension in which it comes before the start is flipped."},
	{Name: "roi_relative", Type: op.Bool, Default: false,
		Doc: "Whether the region's corners are fractions of the sample's extents, and not pixels."},
	{Name: "subpixel_scale", Type: op.Bool, Default: true,
		Doc: "When a fractional size is rounded, keeps the exact scale by moving the region's edges to match."},
}

type sizeMode int

const (
	meanScale sizeMode = iota
	stretch
	notLarger
	notSmaller
)

var (
	modeNames     = []string{meanScale: "default", stretch: "stretch", notLarger: "not_larger", notSmaller: "not_smaller"}
	separateSizes = []string{"resize_z", "resize_y", "resize_x"}
)

// sizing is the constant part of sizeArgs.
type sizing struct {
	// sizeName is the argument that gives the size, or "" for separateSizes.
	sizeName                   string
	mode                       sizeMode
	limits                     []float64
	hasROI, relative, subpixel bool
	whole                      func(size float64) float64
}

// newRegionSizing reads all but the arguments that give the size.
func newRegionSizing(args op.Args) (*sizing, error) {
	s := &sizing{
		whole: math.Round,
		mode:  sizeMode(slices.Index(modeNames, args.String("mode"))), limits: args.Floats("max_size"),
		hasROI: args.Has("roi_start"), relative: args.Bool("roi_relative"), subpixel: args.Bool("subpixel_scale"),
	}
	if s.mode < 0 {
		return nil, op.BadArg("mode", "must be one of %q, not %q", modeNames, args.String("mode"))
	}
	if s.hasROI != args.Has("roi_end") {
		return nil, errors.New(`arguments "roi_start" and "roi_end" must be given together`)
	}
	return s, nil
}

func newSizing(args op.Args) (*sizing, error) {
	s, err := newRegionSizing(args)
	if err != nil {
		return nil, err
	}
	if err := s.chooseSizeArg(args); err != nil {
		return nil, err
	}
	constants := &op.Context{Args: args}
	for _, arg := range sizeArgs {
		if arg.Type != op.Float && arg.Type != op.Floats || !args.Has(arg.Name) || args.PerSample(arg.Name) {
			continue
		}
		numbers := constants.Values(arg.Name).At(0)
		if len(numbers) < 1 || len(numbers) > 3 {
			return nil, op.BadArg(arg.Name, "must have 1 to 3 numbers, not %d", len(numbers))
		}
		if arg.Name == "max_size" { // any large number says that there is no limit
			if slices.ContainsFunc(numbers, func(limit float64) bool { return !(limit >= 0) }) {
				return nil, op.BadArg(arg.Name, "must be 0 or more, not %v", numbers)
			}
		} else if _, err := perDimension(arg.Name, numbers, len(numbers)); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *sizing) chooseSizeArg(args op.Args) error {
	given := ""
	if separate := slices.IndexFunc(separateSizes, args.Has); separate >= 0 {
		given = separateSizes[separate]
	}
	for _, name := range []string{"size", "resize_shorter", "resize_longer"} {
		if !args.Has(name) {
			continue
		}
		if given != "" {
			return op.BadArg(name, "cannot be given together with %q", given)
		}
		given, s.sizeName = name, name
	}
	if given == "" {
		return errors.New(`needs one of the arguments "size", "resize_x", "resize_y", "resize_z", ` +
			`"resize_shorter" and "resize_longer"`)
	}
	if mode, implied := map[string]sizeMode{"resize_shorter": notSmaller, "resize_longer": notLarger}[given]; implied {
		if args.Has("mode") {
			return op.BadArg("mode", "cannot be given together with %q", given)
		}
		s.mode = mode
	}
	return nil
}

// perDimension checks an argument that has a number for each of dims dimensions, or one for all.
func perDimension(name string, numbers []float64, dims int) (each [3]float32, err error) {
	if len(numbers) != 1 && len(numbers) != dims {
		return each, op.BadArg(name, "has %d numbers for %d spatial dimensions", len(numbers), dims)
	}
	for d := range dims {
		number := numbers[min(d, len(numbers)-1)]
		if !(math.Abs(number) <= farthest) && name != "max_size" {
			return each, op.BadArg(name, "must be from %g to %g, not %v", -farthest, farthest, number)
		}
		each[d] = float32(number)
	}
	return each, nil
}

// farthest bounds sizes and the corners of regions. It is below cudaops.MaxAxisExtent.
const farthest = 1e9

// mapper reads the per-sample part of sizeArgs.
func (s *sizing) mapper(ctx *op.Context) mapper {
	sizeOf := s.requestedSize(ctx)
	starts, ends := ctx.Values("roi_start"), ctx.Values("roi_end")
	return func(i int, extents []int) (mappings [3]mapping, err error) {
		dims := len(extents)
		var sizes, limits, from, to, lengths [3]float32
		if sizes, err = sizeOf(i, dims); err != nil {
			return mappings, err
		}
		if s.limits != nil {
			if limits, err = perDimension("max_size", s.limits, dims); err != nil {
				return mappings, err
			}
		}
		if s.hasROI {
			if from, err = perDimension("roi_start", starts.At(i), dims); err != nil {
				return mappings, err
			}
			if to, err = perDimension("roi_end", ends.At(i), dims); err != nil {
				return mappings, err
			}
		}
		for d, extent := range extents {
			if err := s.orient(&from[d], &to[d], &sizes[d], extent); err != nil {
				return mappings, err
			}
			lengths[d] = to[d] - from[d]
		}
		s.mode.settle(sizes[:dims], lengths[:dims], limits[:dims])
		for d := range dims {
			if err := checkSize(sizes[d]); err != nil {
				return mappings, err
			}
			mappings[d] = s.round(from[d], to[d], sizes[d], 0.5, slices.Contains(extents, 0))
		}
		return mappings, nil
	}
}

// orient turns a region's corners into ascending pixels, and negates the size if that flips it.
func (s *sizing) orient(from, to, size *float32, extent int) error {
	if *from, *to = s.region(*from, *to, extent); *to < *from {
		*from, *to, *size = *to, *from, -*size
	}
	if extent > 0 && (*to == *from || *from < -farthest || *to > farthest) {
		return fmt.Errorf(`arguments "roi_start" and "roi_end" give a region, from %v to %v, `+
			`that is empty or too far out`, *from, *to)
	}
	return nil
}

func checkSize(size float32) error {
	if !(abs(size) <= cudaops.MaxAxisExtent) {
		return fmt.Errorf("the output would have the extent %v, which is too large", abs(size))
	}
	return nil
}

func (s *sizing) requestedSize(ctx *op.Context) func(i, dims int) ([3]float32, error) {
	if s.sizeName != "" {
		sizes := ctx.Values(s.sizeName)
		return func(i, dims int) ([3]float32, error) { return perDimension(s.sizeName, sizes.At(i), dims) }
	}
	var separate [3]op.Values
	for axis, name := range separateSizes {
		separate[axis] = ctx.Values(name)
	}
	return func(i, dims int) (sizes [3]float32, err error) {
		if dims == 2 && separate[cudaops.Depth].Scalar(i) != 0 {
			return sizes, op.BadArg("resize_z", "needs volumes, but the input has no dimension D")
		}
		for d := range dims {
			axis := len(separate) - dims + d
			size, err := perDimension(separateSizes[axis], separate[axis].At(i), 1)
			if err != nil {
				return sizes, err
			}
			sizes[d] = size[0]
		}
		return sizes, nil
	}
}

// region returns the interval of a dimension to resize, in pixels.
func (s *sizing) region(start, end float32, extent int) (from, to float32) {
	if !s.hasROI || extent == 0 {
		return 0, float32(extent)
	}
	low, high := float64(start), float64(end)
	if s.relative {
		low, high = low*float64(extent), high*float64(extent)
	}
	// A point is still a place to sample at.
	const shortest = 1e-3
	if math.Abs(high-low) < shortest {
		margin := math.Copysign(shortest/2, high-low)
		low, high = low-margin, high+margin
	}
	return float32(low), float32(high)
}

// round makes a size whole. Only an empty sample may come out empty. The point at the fraction
// alignment of the region stays in place.
func (s *sizing) round(from, to, size float32, alignment float64, empty bool) mapping {
	if size < 0 {
		from, to, size = to, from, -size
	}
	whole := s.whole(float64(size))
	if !empty {
		whole = max(whole, 1)
	}
	if s.subpixel && whole != float64(size) {
		const mostGrowth = 10
		growth, centre := min(whole/float64(size), mostGrowth), (1-alignment)*float64(from)+alignment*float64(to)
		move := func(edge float32) float32 {
			return float32(min(max(centre+float64((float64(edge)-centre)*growth), -farthest), farthest))
		}
		from, to = move(from), move(to)
	}
	return mapping{from, to, int(whole)}
}

const maxResizedRank = 8

// settle turns requested sizes, which are 0 where left open and negative to flip, into final ones.
func (m sizeMode) settle(sizes, lengths, limits []float32) {
	var scales [maxResizedRank]float64 // 0 where left open
	given, all, least, most := 0, 1.0, math.Inf(1), 0.0
	for d, size := range sizes {
		if size != 0 && lengths[d] != 0 {
			scales[d] = float64(abs(size / lengths[d]))
			given, all, least, most = given+1, all*scales[d], min(least, scales[d]), max(most, scales[d])
		}
	}
	if given == 0 {
		copy(sizes, lengths)
		return
	}
	if m == notLarger || m == notSmaller {
		scale := least
		if m == notSmaller {
			scale = most
		}
		for d, limit := range limits {
			if limit > 0 {
				scale = min(scale, float64(limit)/float64(lengths[d]))
			}
		}
		for d, size := range sizes {
			if scales[d] != scale {
				sizes[d] = float32(math.Copysign(float64(lengths[d])*scale, float64(size)))
			}
		}
		return
	}
	openScale := 1.0
	if m == meanScale && given < len(sizes) {
		openScale = math.Pow(all, 1/float64(given))
	}
	for d, limit := range limits {
		if sizes[d] == 0 || lengths[d] == 0 {
			sizes[d] = float32(float64(lengths[d]) * openScale)
		}
		if limit > 0 {
			sizes[d] = min(max(sizes[d], -limit), limit)
		}
	}
}
