package filters

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
	"godali/cudaops"
)

const perAxisDoc = " It is one value, or one for each spatial axis, outermost first."

func init() {
	op.Register(op.Schema{
		Name:    "gaussian_blur",
		Doc:     "Blurs with a Gaussian along each spatial axis. The input is reflected at its edges, as in `dcb|abcd`.",
		Example: "images = fn.gaussian_blur(images, sigma=fn.random.uniform(range=(0.1, 2.0)), window_size=23)",
		Inputs:  []op.Input{{Name: "input", Doc: spatialInputDoc}},
		Outputs: []string{"blurred"},
		Args: []op.Arg{
			op.FrameArg("sigma", op.Floats, 0.0, "The standard deviation. 0 stands for `0.3 * (radius - 1) + 0.8`."+perAxisDoc),
			op.FrameArg("window_size", op.Ints, 0, "The odd width of the window. 0 stands for `2 * ceil(3 * sigma) + 1`."+perAxisDoc),
			spatial.DTypeArg,
		},
		New: op.Checked(op.Func(gaussianBlur)),
	})
}

func gaussian(to []float32, sigma float64, size int) ([]float32, error) {
	switch {
	case size == 0 && sigma == 0:
		return nil, op.BadArg("sigma", `or "window_size" must be above 0 on each axis`)
	case size == 0:
		size = 2*int(math.Ceil(float64(3*float32(sigma)))) + 1
	case size%2 == 0:
		return nil, op.BadArg("window_size", "must be odd, not %d", size)
	case sigma == 0:
		sigma = 0.3*float64(size/2-1) + 0.8
	}
	radius, total := size/2, 1.0
	to = append(to[:0], make([]float32, size)...)
	to[radius] = 1
	for distance := 1; distance <= radius; distance++ {
		weight := math.Exp(-0.5 * float64(distance*distance) / (sigma * sigma))
		to[radius-distance], to[radius+distance], total = float32(weight), float32(weight), total+2*weight
	}
	for n, weight := range to {
		// Subnormal weights change nothing, and are very slow on some processors.
		if to[n] = float32(float64(weight) / total); to[n] < 1e-30 {
			to[n] = 0
		}
	}
	return to, nil
}

func gaussianBlur(ctx *op.Context) (*op.Batch, error) {
	images, err := framedImages(ctx)
	if err != nil {
		return nil, err
	}
	sigmas, err := ctx.Within("sigma", 0, maxWindow/6)
	if err != nil {
		return nil, err
	}
	sizes, err := ctx.Within("window_size", 0, maxWindow)
	if err != nil {
		return nil, err
	}
	job, err := images.Start(ctx, ctx.Args.DTypeOr(images.DType), images.Shapes)
	if err != nil {
		return nil, err
	}
	var weights []float32
	blur := separable{statistic: cudaops.WeightedSum, border: cudaops.Reflect101}
	err = blur.run(ctx, job, func(part spatial.Part, axis int) (line, error) {
		sigma, err := images.PerAxis("sigma", sigmas.Frame(part.Sample, part.Frame), 0)
		if err != nil {
			return line{}, err
		}
		size, err := images.PerAxis("window_size", sizes.Frame(part.Sample, part.Frame), 0)
		if err == nil {
			weights, err = gaussian(weights, sigma[axis], int(size[axis]))
		}
		return centred(weights), err
	})
	if err != nil {
		return nil, err
	}
	return job.Result()
}
