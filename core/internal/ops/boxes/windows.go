package boxes

import (
	"fmt"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/internal/device"
)

func init() {
	op.Register(op.Schema{
		Name:    "random_crop_generator",
		Doc:     "Draws the window that `random_resized_crop` would, as a row and column and a height and width.",
		Example: "anchor, shape = fn.random_crop_generator(fn.peek_image_shape(jpegs))",
		Inputs:  []op.Input{{Name: "shapes", Place: op.OnHost, Doc: "Each image's height and width, and perhaps its channels."}},
		Outputs: []string{"anchor", "shape"},
		Args:    window.RandomCropArgs,
		New: func(args op.Args) (op.Operator, error) {
			picker, err := window.NewRandomCrop(args)
			return cropGenerator{picker}, err
		},
	})
	list := func(name string, required bool, doc string) op.Arg {
		return op.Arg{Name: name, Type: op.Ints, PerSample: true, Required: required, Doc: doc}
	}
	op.Register(op.Schema{
		Name:    "roi_random_crop",
		Doc:     "Draws the start of a window of fixed shape. On each axis, the shorter of it and a region lies within the longer.",
		Example: "start = fn.roi_random_crop(volumes, roi_start=start, roi_end=end, crop_shape=(64, 64, 64))",
		Inputs:  []op.Input{{Name: "input", Optional: true, Place: op.ShapeOnly, Doc: "Samples that the window must stay within."}},
		Outputs: []string{"start"},
		Args: []op.Arg{
			list("crop_shape", true, "The window's shape."),
			list("roi_start", true, "The region's first index on each axis."),
			list("roi_end", false, "The index after the region's last."),
			list("roi_shape", false, "The region's shape, in place of `roi_end`."),
			list("in_shape", false, "The shape that the window must stay within, in place of the input."),
			op.SeedArg,
		},
		New: op.Checked(op.Func(cropAroundRegion), op.Exclusive("roi_end", "roi_shape"), checkRegion),
	})
}

// newVectors returns the two outputs anchor and shape.
func newVectors(ctx *op.Context, dtype tensor.DType, length int) (pair []*op.Batch, err error) {
	pair = make([]*op.Batch, 2)
	for k := 0; k < len(pair) && err == nil; k++ {
		pair[k], err = ctx.NewBatch(tensor.CPU, dtype, tensor.UniformShapes(ctx.Len(), length), "")
	}
	return pair, err
}

type cropGenerator struct{ picker *window.RandomCrop }

func (g cropGenerator) Run(ctx *op.Context) ([]*op.Batch, error) {
	input := ctx.Inputs[0]
	if input.DType.IsFloat() {
		return nil, fmt.Errorf("the shapes must be integers, not %v", input.DType)
	}
	outputs, err := newVectors(ctx, input.DType, 2)
	if err != nil {
		return nil, err
	}
	shapes, store := op.Numbers(input), op.StoreFor(input.DType)
	return outputs, window.EachSample(ctx, ctx.Len(), func(i int) error {
		shape := shapes.At(i)
		if len(shape) < 2 || len(shape) > 3 || min(shape[0], shape[1]) < 0 || max(shape[0], shape[1]) > 1<<31 {
			return fmt.Errorf("%v is not the shape of an image", shape[:min(len(shape), 8)])
		}
		region := g.picker.Draw(ctx.Random(i), int(shape[0]), int(shape[1]))
		for k, number := range []int{region.Y, region.X, region.Height, region.Width} {
			store(outputs[k/2].Addrs[i], k%2, float64(number))
		}
		return nil
	})
}

func checkRegion(args op.Args) error {
	switch {
	case !args.Has("roi_end") && !args.Has("roi_shape"):
		return op.BadArg("roi_end", `or "roi_shape" is required`)
	case args.Has("in_shape") && args.Inputs > 0:
		return op.BadArg("in_shape", "cannot be used with an input, which gives the shape too")
	}
	return nil
}

func cropAroundRegion(ctx *op.Context) (*op.Batch, error) {
	sizes, err := ctx.Shapes("crop_shape")
	if err != nil {
		return nil, err
	}
	rank, bySize := sizes.Rank(), ctx.Args.Has("roi_shape")
	bounds, err := ctx.Shapes("in_shape")
	if err != nil {
		return nil, err
	}
	if len(ctx.Inputs) > 0 {
		bounds = ctx.Inputs[0].Shapes
	}
	bounded := len(ctx.Inputs) > 0 || ctx.Args.Has("in_shape")
	if bounded && bounds.Rank() != rank && ctx.Len() > 0 {
		return nil, op.BadArg("crop_shape", "has %d extents for an input of %d dimensions", rank, bounds.Rank())
	}
	names, corners := [2]string{"roi_start", "roi_end"}, [2]op.Values{}
	if bySize {
		names[1] = "roi_shape"
	}
	for k, name := range names {
		if corners[k], err = ctx.Within(name, -1<<40, 1<<40); err != nil {
			return nil, err
		}
		for i := range ctx.Len() {
			if count := len(corners[k].At(i)); count != rank {
				return nil, op.BadArg(name, `has %d numbers, but "crop_shape" has %d`, count, rank)
			}
		}
	}
	output, err := ctx.NewBatch(tensor.CPU, tensor.Int64, tensor.UniformShapes(ctx.Len(), rank), "")
	if err != nil {
		return nil, err
	}
	return output, window.EachSample(ctx, ctx.Len(), func(i int) error {
		random, to := ctx.Random(i), device.Slice[int64](output.Addrs[i], rank)
		for axis, size := range sizes.At(i) {
			start, end := int(corners[0].At(i)[axis]), int(corners[1].At(i)[axis])
			if bySize {
				end += start
			}
			if end < start {
				return op.BadArg(names[1], "makes the region end at %d, before its start at %d", end, start)
			}
			first, last := min(start, end-size), max(start, end-size)
			if bounded {
				bound := bounds.At(i)[axis]
				if start < 0 || max(end, size) > bound {
					return fmt.Errorf("on axis %d, the region from %d to %d and the window of %d must both fit in %d", axis, start, end, size, bound)
				}
				first, last = max(first, 0), min(last, bound-size)
			}
			to[axis] = int64(first + random.IntN(last-first+1))
		}
		return nil
	})
}
