// Package warping holds the operators that move pixels to other places.
package warping

import (
	"errors"
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
	"godali/core/tensor"
	"godali/cudaops"
)

var tapsOf = map[int]int{op.InterpNearest: 1, op.InterpLinear: 2, op.InterpCubic: 4, op.InterpLanczos3: 6}

func interpArg(name string, value int) op.Arg {
	return op.Arg{Name: name, Type: op.InterpType, Default: value,
		Doc: "`INTERP_NN`, `INTERP_LINEAR`, `INTERP_CUBIC` or `INTERP_LANCZOS3`."}
}

func interpolates(name string) func(op.Args) error {
	return func(args op.Args) error {
		if tapsOf[args.Int(name)] == 0 {
			return op.BadArg(name, "must be INTERP_NN, INTERP_LINEAR, INTERP_CUBIC or INTERP_LANCZOS3")
		}
		return nil
	}
}

var sizeArg = op.Arg{Name: "size", Type: op.Floats, PerSample: true,
	Doc: "The output's height and width, after its depth for a volume. They are rounded."}

// sized returns the shapes that the argument "size" asks for, or else those that otherwise leaves.
func sized(ctx *op.Context, images spatial.Images, otherwise func(i int, size []int) error) (tensor.Shapes, error) {
	given, err := ctx.Within("size", 0, cudaops.MaxPlaneElements)
	if err != nil {
		return tensor.Shapes{}, err
	}
	return images.Resized(ctx, func(i int, size []int) error {
		switch extents := given.At(i); {
		case len(extents) == len(size):
			for axis, extent := range extents {
				size[axis] = max(int(math.Round(extent)), 1)
			}
		case len(extents) > 0:
			return op.BadArg("size", "must have %d extents, not %d", len(size), len(extents))
		case otherwise != nil:
			return otherwise(i, size)
		}
		return nil
	})
}

// sampling is what all planes of a warp have in common.
type sampling struct {
	interp int
	border cudaops.Border
	// fill has no value, one for all channels, or one for each.
	fill  []float64
	dtype tensor.DType
}

// warp computes the output. place says, for each plane, where its pixels come from.
func (s sampling) warp(ctx *op.Context, images spatial.Images, shapes tensor.Shapes,
	place func(spatial.Part, *cudaops.Warping) error) (*op.Batch, error) {
	var fill [cudaops.WarpFills]float32
	// Labels of 32 bits would not survive a conversion to float32, but can be copied as if they were.
	dtype := images.DType
	disguised := s.interp == op.InterpNearest && s.dtype == dtype && (dtype == tensor.Int32 || dtype == tensor.Uint32)
	for c := 0; c < len(fill) && len(s.fill) > 0; c++ {
		value := spatial.Nearest(dtype, s.fill[min(c, len(s.fill)-1)])
		if fill[c] = float32(value); disguised {
			fill[c] = math.Float32frombits(uint32(int64(value)))
		}
	}
	if disguised {
		images.Batch, s.dtype = relabelled(images.Batch, tensor.Float32), tensor.Float32
	}
	job, err := images.Start(ctx, s.dtype, shapes)
	if err != nil {
		return nil, err
	}
	warpings := make([]cudaops.Warping, 0, images.Len())
	common := cudaops.Warping{IsVolume: images.Axes == 3, Taps: tapsOf[s.interp], Border: s.border, Fill: fill}
	err = job.Each(func(part spatial.Part) error {
		if part.Source.Elements() == 0 && s.border != cudaops.Constant {
			return errors.New("the input is empty, so it has no border to extend")
		}
		warpings = append(warpings, common)
		warping := &warpings[len(warpings)-1]
		warping.Source, warping.Target, warping.Fill[0] = part.Source, part.Target, fill[min(part.Channel, len(fill)-1)]
		return place(part, warping)
	})
	if err != nil {
		return nil, err
	}
	if err := cudaops.Warp(ctx.Queue(), warpings); err != nil {
		return nil, err
	}
	if disguised {
		return relabelled(job.Target.Batch, dtype), nil
	}
	return job.Result()
}

func relabelled(batch *op.Batch, dtype tensor.DType) *op.Batch {
	copied := *batch
	copied.DType = dtype
	return &copied
}
