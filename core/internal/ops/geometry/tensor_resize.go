package geometry

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/cudaops"
)

var sizeRoundings = map[string]func(float64) float64{"round": math.Round, "truncate": math.Trunc, "ceil": math.Ceil}

func init() {
	shared := slices.DeleteFunc(slices.Clone(sizeArgs), func(arg op.Arg) bool {
		return arg.Name == "size" || strings.HasPrefix(arg.Name, "resize_")
	})
	op.Register(op.Schema{
		Name:    "experimental.tensor_resize",
		Doc:     "Resizes any dimensions of a sample, provided that those that change lie within three neighbouring ones.",
		Example: "spectra = fn.experimental.tensor_resize(spectra, scales=[0.5], axes=[1])",
		Inputs:  []op.Input{{Name: "input", Doc: "Samples of uint8, int16, uint16 or float, with 1 to 8 dimensions."}},
		Outputs: []string{"resized"},
		Args: slices.Concat([]op.Arg{
			{Name: "sizes", Type: op.Floats, PerSample: true, Doc: "The output's extent on each axis. 0 leaves it to `mode`."},
			{Name: "scales", Type: op.Floats, PerSample: true, Doc: "`sizes`, as multiples of the input's extents."},
			{Name: "axes", Type: op.Ints, Doc: "The dimensions that the lists of numbers refer to; all by default."},
			{Name: "axis_names", Type: op.String, Doc: "The same by their letters in the layout, in place of `axes`."},
			{Name: "size_rounding", Type: op.String, Default: "round", Doc: `How a size becomes whole: "round", "truncate" or "ceil".`},
			{Name: "alignment", Type: op.Floats, Default: 0.5, PerSample: true,
				Doc: "The point of each axis, from 0 to 1, that stays in place when `subpixel_scale` moves the region's edges."},
		}, shared, filterArgs),
		New: func(args op.Args) (op.Operator, error) {
			s, err := newRegionSizing(args)
			if err != nil {
				return nil, err
			}
			if s.sizeName, err = args.OneOf("sizes", "scales"); s.sizeName == "" && err == nil {
				err = errors.New(`needs the argument "sizes" or "scales"`)
			}
			if s.whole = sizeRoundings[args.String("size_rounding")]; s.whole == nil {
				err = op.BadArg("size_rounding", `must be "round", "truncate" or "ceil", not %q`, args.String("size_rounding"))
			}
			return tensorResize{s}, errors.Join(err, op.Exclusive("axes", "axis_names")(args), checkFilterArgs(args))
		},
	})
}

type tensorResize struct{ *sizing }

// mapper returns a function that writes the mapping of each dimension of sample i.
func (t tensorResize) mapper(ctx *op.Context, dims []int) func(i int, shape []int, to []mapping) error {
	const size, start, end, limit, alignment = 0, 1, 2, 3, 4
	names := [...]string{t.sizeName, "roi_start", "roi_end", "max_size", "alignment"}
	var values [len(names)]op.Values
	for n, name := range names {
		values[n] = ctx.Values(name)
	}
	return func(i int, shape []int, to []mapping) error {
		var given [len(names)][maxResizedRank]float32
		var lengths [maxResizedRank]float32
		for n, name := range names {
			numbers := values[n].At(i)
			if len(numbers) != 1 && len(numbers) != len(dims) && ctx.Args.Has(name) {
				return op.BadArg(name, "has %d numbers for %d axes", len(numbers), len(dims))
			}
			for axis := 0; axis < len(dims) && len(numbers) > 0; axis++ {
				number, err := perDimension(name, numbers[min(axis, len(numbers)-1):][:1], 1)
				if given[n][dims[axis]] = number[0]; err != nil {
					return err
				}
			}
		}
		sizes, from, until := given[size][:len(shape)], &given[start], &given[end]
		for d, extent := range shape {
			if !slices.Contains(dims, d) {
				sizes[d], until[d], lengths[d] = float32(extent), float32(extent), float32(extent)
				continue
			}
			if t.sizeName == "scales" {
				sizes[d] *= float32(extent)
			}
			if err := t.orient(&from[d], &until[d], &sizes[d], extent); err != nil {
				return err
			}
			lengths[d] = until[d] - from[d]
		}
		t.mode.settle(sizes, lengths[:len(shape)], given[limit][:len(shape)])
		for d := range shape {
			if err := checkSize(sizes[d]); err != nil {
				return err
			}
			if !slices.Contains(dims, d) {
				given[alignment][d] = 0.5
			}
			to[d] = t.round(from[d], until[d], sizes[d], float64(given[alignment][d]), slices.Contains(shape, 0))
		}
		return nil
	}
}

func (t tensorResize) Run(ctx *op.Context) ([]*op.Batch, error) {
	input, rank := ctx.Inputs[0], ctx.Inputs[0].Shapes.Rank()
	if rank < 1 || rank > maxResizedRank {
		return nil, fmt.Errorf("the samples must have 1 to %d dimensions, not %d", maxResizedRank, rank)
	}
	dimsOf, err := ctx.Dims(rank, input.Layout)
	if err != nil {
		return nil, err
	}
	dims, err := dimsOf(0)
	if err != nil {
		return nil, err
	}
	// A leading dimension of extent 1 gives every sample the two that resampling needs.
	shapes, mapAll := input.Shapes.Clone(), t.mapper(ctx, dims)
	mappings, first, last := make([][maxResizedRank + 1]mapping, input.Len()), rank, 1
	err = window.EachSample(ctx, input.Len(), func(i int) error {
		mappings[i][0] = mapping{0, 1, 1}
		err := mapAll(i, input.Shapes.At(i), mappings[i][1:])
		for d, extent := range input.Shapes.At(i) {
			m := mappings[i][d+1]
			if shapes.At(i)[d] = m.size; m != (mapping{0, float32(extent), extent}) {
				first, last = min(first, d+1), max(last, d+1)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if last-first >= len(cudaops.Resampling{}.Axes) {
		return nil, fmt.Errorf("dimensions %d and %d both change, but are not within three neighbouring ones", first-1, last-1)
	}
	if first >= last && last > 1 || first > last {
		first = last - 1
	} else if first == last {
		first, last = min(1, rank-1), min(2, rank)
	}
	layout := strings.Repeat("F", first) + "DHW"[2-(last-first):] + strings.Repeat("C", rank-last)
	padded, paddedCtx := *input, *ctx
	padded.Shapes, paddedCtx.Inputs = input.Shapes.Insert(0, 1), []*op.Batch{&padded}
	plan, err := planResampling(&paddedCtx, layout, func(i int, _ []int) (spatial [3]mapping, _ error) {
		copy(spatial[:], mappings[i][first:last+1])
		return spatial, nil
	})
	if err != nil {
		return nil, err
	}
	output, err := plan.write(plan.format.Result, shapes, input.Layout)
	return []*op.Batch{output}, err
}
