package shaping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "expand_dims",
		Doc:     "Adds dimensions of extent 1.",
		Example: `images = fn.expand_dims(planes, axes=2, new_axis_names="C")`,
		Inputs:  []op.Input{anyInput},
		Outputs: []string{"view"},
		Args: []op.Arg{
			{Name: "axes", Type: op.Ints, Required: true, PerSample: true, Doc: "The places of the new dimensions in the output."},
			{Name: "new_axis_names", Type: op.String, Default: "", Doc: "A letter for each. Without them the output has no layout."},
		},
		New: op.Checked(op.Func(expandDims)),
	})
	op.Register(op.Schema{
		Name:    "squeeze",
		Doc:     "Removes dimensions of extent 1.",
		Example: `planes = fn.squeeze(images, axis_names="C")`,
		Inputs:  []op.Input{anyInput},
		Outputs: []string{"view"},
		Args: []op.Arg{
			{Name: "axes", Type: op.Ints, PerSample: true, Doc: "The dimensions to remove. Negative ones count from the last."},
			{Name: "axis_names", Type: op.String, Doc: "The same by their letters in the layout, in place of `axes`."},
		},
		New: op.Checked(op.Func(squeeze), op.Exclusive("axes", "axis_names"), func(args op.Args) error {
			if !args.Has("axes") && !args.Has("axis_names") {
				return errors.New(`needs the argument "axes" or "axis_names"`)
			}
			return nil
		}),
	})
	op.Register(op.Schema{
		Name:    "per_frame",
		Doc:     "Marks the first dimension as frames, so that an argument gives each frame of a sequence its own value.",
		Example: "video = fn.hue(video, hue=fn.per_frame(fn.random.uniform(range=[-20, 20], shape=[16])))",
		Inputs:  []op.Input{anyInput},
		Outputs: []string{"view"},
		Args: []op.Arg{{Name: "replace", Type: op.Bool, Default: false,
			Doc: "Renames a first dimension that has another letter, which is otherwise an error."}},
		New: op.Checked(op.Func(perFrame)),
	})
}

// axisCount returns how many axes the arguments list, which must be the same for all samples.
func axisCount(ctx *op.Context) (int, error) {
	if !ctx.Args.Has("axes") {
		return len(ctx.Args.String("axis_names")), nil
	}
	axes, count := ctx.Values("axes"), len(ctx.Args.Ints("axes"))
	for i := range ctx.Len() {
		if i > 0 && len(axes.At(i)) != count {
			return 0, op.BadArg("axes", "has %d axes for sample 0, but %d for sample %d", count, len(axes.At(i)), i)
		}
		count = len(axes.At(i))
	}
	return count, nil
}

// changeDims returns a view with a dimension more (sign 1) or fewer (sign -1) for each axis. change
// writes a sample's shape, and its layout if it has one.
func changeDims(ctx *op.Context, sign int, change func(dims, from, to []int, layout []byte) ([]byte, error)) (*op.Batch, error) {
	input := ctx.Inputs[0]
	count, err := axisCount(ctx)
	if err != nil || count == 0 {
		return input, err
	}
	rank := input.Shapes.Rank()
	if rank+sign*count < 0 {
		return nil, op.BadArg("axes", "has %d axes, but the samples have %d dimensions", count, rank)
	}
	dimsOf, err := ctx.Dims(max(rank, rank+sign*count), input.Layout)
	if err != nil {
		return nil, err
	}
	output, room := viewOf(input, tensor.NewShapes(input.Len(), rank+sign*count), ""), []byte(nil)
	return output, window.EachSample(ctx, input.Len(), func(i int) error {
		dims, err := dimsOf(i)
		if err != nil {
			return err
		}
		if room, err = change(dims, input.Shapes.At(i), output.Shapes.At(i), room[:0]); i == 0 {
			output.Layout = string(room)
		} else if string(room) != output.Layout {
			output.Layout = ""
		}
		return err
	})
}

func expandDims(ctx *op.Context) (*op.Batch, error) {
	old, names := ctx.Inputs[0].Layout, ctx.Args.String("new_axis_names")
	return changeDims(ctx, 1, func(dims, from, to []int, layout []byte) ([]byte, error) {
		if names != "" && (len(names) != len(dims) || len(old) != len(from)) {
			return nil, op.BadArg("new_axis_names", "needs a letter for each of %d axes, and an input with a layout", len(dims))
		}
		kept := 0
		for d := range to {
			letters, at := names, slices.Index(dims, d)
			if to[d] = 1; at < 0 {
				letters, at, to[d] = old, kept, from[kept]
				kept++
			}
			if names != "" {
				layout = append(layout, letters[at])
			}
		}
		return layout, nil
	})
}

func squeeze(ctx *op.Context) (*op.Batch, error) {
	old := ctx.Inputs[0].Layout
	return changeDims(ctx, -1, func(dims, from, to []int, layout []byte) ([]byte, error) {
		to, ones := to[:0], true
		for d, extent := range from {
			if slices.Contains(dims, d) {
				ones = ones && extent == 1
			} else if to = append(to, extent); old != "" {
				layout = append(layout, old[d])
			}
		}
		if !ones && !slices.Contains(to, 0) {
			return nil, fmt.Errorf("the dimensions %v of the shape %v are not all of extent 1", dims, from)
		}
		return layout, nil
	})
}

func perFrame(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	switch rank := input.Shapes.Rank(); {
	case rank == 0:
		return nil, errors.New("the samples are scalars, which have no dimension for frames")
	case input.Layout == "":
		return viewOf(input, input.Shapes, "F"+strings.Repeat("*", rank-1)), nil
	case input.Layout[0] != 'F' && !ctx.Args.Bool("replace"):
		return nil, op.BadArg("replace", "must be set, as the layout %q does not start with F", input.Layout)
	}
	return viewOf(input, input.Shapes, "F"+input.Layout[1:]), nil
}
