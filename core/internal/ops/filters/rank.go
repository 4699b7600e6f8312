package filters

import (
	"fmt"

	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
	"godali/core/tensor"
	"godali/cudaops"
)

const maxMedianWindow = 127

func init() {
	spatial.RegisterTwice(op.Schema{
		Name:    "median_blur",
		Doc:     "Replaces each value by the median of a window around it. The border pixels repeat.",
		Example: "images = fn.median_blur(images, window_size=5)",
		Inputs:  []op.Input{spatial.ImagesInput},
		Outputs: []string{"blurred"},
		Args:    []op.Arg{op.FrameArg("window_size", op.Ints, []int{3, 3}, "The odd width and height of the window, or one value for both.")},
		New:     op.Checked(op.Func(medianBlur)),
	})
	register := func(name, output, extreme string, statistic cudaops.Statistic) {
		spatial.RegisterTwice(op.Schema{
			Name:    name,
			Doc:     "Replaces each value by the " + extreme + " in a rectangle around it.",
			Example: "masks = fn." + name + "(masks, mask_size=[5, 5])",
			Inputs:  []op.Input{spatial.ImagesInput},
			Outputs: []string{output},
			Args: []op.Arg{
				op.FrameArg("mask_size", op.Ints, []int{3, 3}, "The width and height of the rectangle, or one value for both."),
				op.FrameArg("anchor", op.Ints, []int{-1, -1}, "The (x, y) in the rectangle that lies over the output pixel, with -1 for the middle."),
				{Name: "iterations", Type: op.Int, Default: 1, Doc: "Grows the rectangle to the reach of that many applications."},
				spatial.BorderModeArg("a value that never counts"),
			},
			New: op.Checked(morphology(statistic), spatial.Choice("border_mode", spatial.BorderModes)),
		})
	}
	register("dilate", "dilated", "greatest", cudaops.Greatest)
	register("erode", "eroded", "least", cudaops.Least)
}

// startRanking refuses the types whose values float32 would change.
func startRanking(ctx *op.Context) (*spatial.Job, error) {
	input := ctx.Inputs[0]
	if input.DType.Size() > 2 && input.DType != tensor.Float32 {
		return nil, fmt.Errorf("the input must be float32 or have at most 16 bits, not %v", input.DType)
	}
	images, err := spatial.In(input, spatial.ImageLayouts...)
	if err != nil {
		return nil, err
	}
	if _, err := ctx.Frames(images.Batch); err != nil {
		return nil, err
	}
	return images.Start(ctx, images.DType, images.Shapes)
}

// widthFirst is PerAxis for an argument in OpenCV's order.
func widthFirst(job *spatial.Job, name string, values op.Values, part spatial.Part, depth float64) ([3]float64, error) {
	given, err := job.Source.PerAxis(name, values.Frame(part.Sample, part.Frame), depth)
	return [3]float64{depth, given[2], given[1]}, err
}

func whole(numbers [3]float64) [3]int {
	return [3]int{int(numbers[0]), int(numbers[1]), int(numbers[2])}
}

func medianBlur(ctx *op.Context) (*op.Batch, error) {
	sizes, err := ctx.Within("window_size", 1, maxMedianWindow)
	if err != nil {
		return nil, err
	}
	job, err := startRanking(ctx)
	if err != nil {
		return nil, err
	}
	filterings := make([]cudaops.Filtering, 0, ctx.Len())
	err = job.Each(func(part spatial.Part) error {
		size, err := widthFirst(job, "window_size", sizes, part, 1)
		window := whole(size)
		if window[1]*window[2]%2 == 0 {
			return op.BadArg("window_size", "must be odd, not %v", sizes.Frame(part.Sample, part.Frame))
		}
		filterings = append(filterings, cudaops.Filtering{Source: part.Source, Target: part.Target,
			Window: window, Anchor: [3]int{0, window[1] / 2, window[2] / 2}, Border: cudaops.Clamp})
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := cudaops.FilterPlanes(ctx.Queue(), cudaops.Median, filterings, nil); err != nil {
		return nil, err
	}
	return job.Result()
}

func morphology(statistic cudaops.Statistic) op.Func {
	return func(ctx *op.Context) (*op.Batch, error) {
		sizes, err := ctx.Within("mask_size", 1, maxWindow)
		if err != nil {
			return nil, err
		}
		if _, err := ctx.Within("iterations", 0, maxWindow); err != nil {
			return nil, err
		}
		job, err := startRanking(ctx)
		if err != nil {
			return nil, err
		}
		rectangle := separable{statistic: statistic, border: spatial.BorderModes[ctx.Args.String("border_mode")]}
		if rectangle.border == cudaops.Constant {
			// A window that crosses the edge holds the border pixel already.
			rectangle.border = cudaops.Clamp
		}
		anchors, iterations := ctx.Values("anchor"), ctx.Args.Int("iterations")
		err = rectangle.run(ctx, job, func(part spatial.Part, axis int) (line, error) {
			size, err := widthFirst(job, "mask_size", sizes, part, 1)
			if err != nil {
				return line{}, err
			}
			given, err := widthFirst(job, "anchor", anchors, part, 0)
			if err != nil {
				return line{}, err
			}
			reach := (int(size[axis])-1)*iterations + 1
			if reach > maxWindow {
				return line{}, op.BadArg("iterations", "makes the rectangle %d long, which is over %d", reach, maxWindow)
			}
			anchor, err := anchorIn(whole(size), given)
			return line{size: reach, anchor: anchor[axis] * iterations}, err
		})
		if err != nil {
			return nil, err
		}
		return job.Result()
	}
}
