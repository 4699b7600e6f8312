package filters

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/spatial"
	"godali/core/tensor"
	"godali/cudaops"
)

const maxLaplacianWindow = 23

func init() {
	op.Register(op.Schema{
		Name: "laplacian",
		Doc: "Adds the second derivatives along all spatial axes. Each is a Sobel filter: it is smoothed along the other axes. " +
			"The input is reflected at its edges, as in `dcb|abcd`.",
		Example: "edges = fn.laplacian(images, window_size=5, normalized_kernel=True, dtype=types.FLOAT)",
		Inputs:  []op.Input{{Name: "input", Doc: spatialInputDoc}},
		Outputs: []string{"laplacian"},
		Args: []op.Arg{
			op.FrameArg("window_size", op.Ints, 3, "The odd width of a derivative's window, from 3 to 23."+perAxisDoc),
			op.FrameArg("smoothing_size", op.Ints, nil, "The odd width of the smoothing, from 1 to 23; by default that of the derivative."+perAxisDoc),
			op.FrameArg("scale", op.Floats, 1.0, "Multiplies the derivatives."+perAxisDoc),
			{Name: "normalized_kernel", Type: op.Bool, Default: false,
				Doc: "Scales each derivative so that it is 2 on a parabola `x * x`, in place of `scale`."},
			spatial.DTypeArg,
		},
		New: op.Checked(op.Func(laplacian), func(args op.Args) error {
			if args.Bool("normalized_kernel") && args.Has("scale") {
				return op.BadArg("scale", `cannot be given together with "normalized_kernel"`)
			}
			return nil
		}),
	})
}

// widened smooths weights with [1, 1] until there are size of them.
func widened(weights []float32, size int) []float32 {
	for len(weights) < size {
		weights = append(weights, 0)
		for n := len(weights) - 1; n > 0; n-- {
			weights[n] += weights[n-1]
		}
	}
	return weights
}

func oddSizes(images spatial.Images, name string, numbers []float64, least float64) ([3]float64, error) {
	for _, size := range numbers {
		if size < least || size > maxLaplacianWindow || int(size)%2 == 0 {
			return [3]float64{}, op.BadArg(name, "must be odd and from %v to %d, not %v", least, maxLaplacianWindow, size)
		}
	}
	return images.PerAxis(name, numbers, 1)
}

// sobel returns the lines of the second derivative along one axis.
func sobel(ctx *op.Context, images spatial.Images, scales op.Values, along int) func(spatial.Part, int) (line, error) {
	windows, smoothings := ctx.Values("window_size"), ctx.Values("smoothing_size")
	hasSmoothing, normalized := ctx.Args.Has("smoothing_size"), ctx.Args.Bool("normalized_kernel")
	weights := make([]float32, 0, maxLaplacianWindow)
	return func(part spatial.Part, axis int) (line, error) {
		window, err := oddSizes(images, "window_size", windows.Frame(part.Sample, part.Frame), 3)
		if err != nil {
			return line{}, err
		}
		given := window[along : along+1]
		if hasSmoothing {
			given = smoothings.Frame(part.Sample, part.Frame)
		}
		smoothing, err := oddSizes(images, "smoothing_size", given, 1)
		if axis != along || err != nil {
			return centred(widened(append(weights, 1), int(smoothing[axis]))), err
		}
		scale, err := images.PerAxis("scale", scales.Frame(part.Sample, part.Frame), 1)
		if smoothing[along] = window[along]; normalized {
			scale[along] = math.Exp2(5 - smoothing[0] - smoothing[1] - smoothing[2])
		}
		derivative := widened(append(weights, 1, -2, 1), int(window[along]))
		for n := range derivative {
			derivative[n] *= float32(scale[along])
		}
		return centred(derivative), err
	}
}

func laplacian(ctx *op.Context) (*op.Batch, error) {
	images, err := framedImages(ctx)
	if err != nil {
		return nil, err
	}
	scales, err := ctx.Within("scale", -op.Largest, op.Largest)
	if err != nil {
		return nil, err
	}
	job, err := images.Start(ctx, tensor.Float32, images.Shapes)
	if err != nil {
		return nil, err
	}
	derivative := separable{statistic: cudaops.WeightedSum, border: cudaops.Reflect101}
	for along := 3 - images.Axes; along < 3; along++ {
		if err := derivative.run(ctx, job, sobel(ctx, images, scales, along)); err != nil {
			return nil, err
		}
		derivative.adds = true
	}
	return formula.Converted(ctx, job.Target.Batch, ctx.Args.DTypeOr(images.DType))
}
