package segmentation

import (
	"errors"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/internal/device"
)

func init() {
	op.Register(op.Schema{
		Name:    "segmentation.random_mask_pixel",
		Doc:     "Draws the coordinates of one pixel of each mask, from its foreground if it has any and that is asked for.",
		Example: "center = fn.segmentation.random_mask_pixel(masks, foreground=fn.random.coin_flip())",
		Inputs:  []op.Input{{Name: "masks", Place: op.OnHost, Doc: "Masks of any number of dimensions."}},
		Outputs: []string{"coordinates"},
		Args: []op.Arg{
			{Name: "foreground", Type: op.Int, Default: 0, PerSample: true, Doc: "Draws from the foreground, unless it is 0."},
			{Name: "threshold", Type: op.Float, Default: 0, PerSample: true, Doc: "The foreground is the pixels above this."},
			{Name: "value", Type: op.Int, PerSample: true, Doc: "The foreground is the pixels equal to this, in place of `threshold`."},
			op.SeedArg,
		},
		New: op.Checked(op.Func(randomPixel), op.Exclusive("threshold", "value")),
	})
}

func randomPixel(ctx *op.Context) (*op.Batch, error) {
	masks := ctx.Inputs[0]
	scan, err := scannerFor(masks)
	if err != nil {
		return nil, err
	}
	thresholds, err := ctx.Within("threshold", -op.Largest, op.Largest)
	if err != nil {
		return nil, err
	}
	output, err := ctx.NewBatch(tensor.CPU, tensor.Int64, tensor.UniformShapes(ctx.Len(), masks.Shapes.Rank()), "")
	if err != nil {
		return nil, err
	}
	wanted, values, byValue := ctx.Values("foreground"), ctx.Values("value"), ctx.Args.Has("value")
	return output, window.InParallel(ctx, 1, func(i int) error {
		random, volume, threshold := ctx.Random(i), masks.Shapes.Volume(i), float64(float32(thresholds.Scalar(i)))
		if volume == 0 {
			return errors.New("the mask has no pixel")
		}
		// nth returns the index of foreground pixel n, or -1 and how many there are.
		nth := func(n int) (index, count int) {
			index = -1
			scan(masks.Addrs[i], volume, func(start, end int, value float64) bool {
				if byValue && value == values.Scalar(i) || !byValue && value > threshold {
					if count += end - start; count > n {
						index = end - (count - n)
					}
				}
				return index < 0
			})
			return index, count
		}
		index := random.IntN(volume)
		if wanted.Scalar(i) != 0 {
			if _, count := nth(volume); count > 0 {
				index, _ = nth(random.IntN(count))
			}
		}
		to := device.Slice[int64](output.Addrs[i], masks.Shapes.Rank())
		for axis, extent := range slices.Backward(masks.Shapes.At(i)) {
			to[axis], index = int64(index%extent), index/extent
		}
		return nil
	})
}
