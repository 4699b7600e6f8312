package geometry

import (
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/strided"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/cudaops"
)

var policyArg = op.Arg{Name: "out_of_bounds_policy", Type: op.String, Default: refuseOutside,
	Doc: `What a window that reaches outside the sample leads to: an "error", a "pad" of ` + "`fill_values`" +
		`, or with "trim_to_shape" a smaller output.`}

var cutArgs = []op.Arg{
	policyArg,
	{Name: "fill_values", Type: op.Floats, Default: 0.0, Doc: `What the policy "pad" fills with: a number for each channel, or one for all.`},
	{Name: "dtype", Type: op.DataType, Doc: "The output's type; the input's by default."},
	{Name: "output_dtype", Type: op.DataType, Doc: "An older name for `dtype`."},
	imageTypeArg,
}

const pullDoc = "\n\nDirectly after a resize or a decoder, only the window is ever computed."

func init() {
	op.Register(op.Schema{
		Name:    "crop",
		Doc:     "Cuts a window of a given size from images, sequences or volumes." + pullDoc,
		Example: "images = fn.crop(images, crop=(224, 224), crop_pos_x=fn.random.uniform(range=[0, 1]))",
		Inputs:  []op.Input{{Name: "input", Doc: "Images, sequences or volumes of any type."}},
		Outputs: []string{"cropped"},
		Args:    slices.Concat(window.CropArgs, cutArgs),
		New: func(args op.Args) (op.Operator, error) {
			crop, err := window.NewCrop(args)
			return newCut(args, crop, normalizeLayouts, err)
		},
	})
	op.Register(op.Schema{
		Name:    "slice",
		Doc:     "Cuts a window, given by its coordinates on some axes, from each sample." + pullDoc,
		Example: `images = fn.slice(images, rel_start=(0.1, 0.2), rel_shape=(0.5, 0.5), axis_names="HW")`,
		Inputs:  slices.Concat([]op.Input{{Name: "data", Doc: "Samples of any type, with up to 8 dimensions."}}, window.SliceInputs),
		Outputs: []string{"sliced"},
		Args:    slices.Concat(window.SliceArgs, cutArgs),
		New: func(args op.Args) (op.Operator, error) {
			slice, err := window.NewSlice(args)
			return newCut(args, slice, nil, err)
		},
	})
}

type boxer interface {
	Boxes(ctx *op.Context, shapes tensor.Shapes, layout string) (window.Boxes, error)
}

func checkPolicy(args op.Args) error {
	policies, policy := []string{refuseOutside, padOutside, trimOutside}, args.String(policyArg.Name)
	if !slices.Contains(policies, policy) {
		return op.BadArg(policyArg.Name, "must be one of %q, not %q", policies, policy)
	}
	return nil
}

// windowsOf returns the windows, as the policy for those outside their samples leaves them.
func windowsOf(ctx *op.Context, boxer boxer, shapes tensor.Shapes, layout string) (window.Boxes, error) {
	boxes, err := boxer.Boxes(ctx, shapes, layout)
	switch policy := ctx.Args.String(policyArg.Name); {
	case err != nil:
	case policy == trimOutside:
		boxes.Trim(shapes)
	case policy == refuseOutside:
		err = boxes.RequireInside(ctx, shapes)
	}
	return boxes, err
}

// cut is crop and slice.
type cut struct {
	boxer boxer
	// assumed lists the layouts that an input without one may get.
	assumed []string
}

func newCut(args op.Args, boxer boxer, assumed []string, err error) (op.Operator, error) {
	if err != nil {
		return nil, err
	}
	return op.Checked(&cut{boxer, assumed}, checkPolicy, op.Exclusive("dtype", "output_dtype"))(args)
}

func (*cut) Pulls() {}

func (c *cut) Run(ctx *op.Context) ([]*op.Batch, error) {
	source, layout := ctx.Inputs[0], ctx.Inputs[0].Layout
	if layout == "" {
		layout, _ = op.LayoutOf(source, c.assumed...)
	}
	boxes, err := windowsOf(ctx, c.boxer, source.Shapes, layout)
	if err != nil {
		return nil, err
	}
	// The padding has the output's type, so what lies inside is cut and converted before it.
	dtype, whole := ctx.Args.DTypeOr(source.DType), false
	if source.Pending != nil || dtype != source.DType {
		if source, err = takeInside(ctx, source, boxes, layout); err != nil {
			return nil, err
		}
		if source, err = formula.Converted(ctx, source, dtype); err != nil {
			return nil, err
		}
		whole = true
		for i := range source.Len() {
			whole = whole && boxes.Inside(i, source.Shapes.At(i)) && slices.Equal(boxes.Shapes.At(i), source.Shapes.At(i))
		}
	}
	if whole {
		return []*op.Batch{source}, nil
	}
	output, err := copyWindows(ctx, source, boxes, layout)
	return []*op.Batch{output}, err
}

// takeInside computes or copies little more than the windows hold, and moves them to match.
func takeInside(ctx *op.Context, input *op.Batch, boxes window.Boxes, layout string) (*op.Batch, error) {
	inside := window.Boxes{Anchors: boxes.Anchors.Clone(), Shapes: boxes.Shapes.Clone()}
	inside.Trim(input.Shapes)
	regions := make([]op.Region, input.Len())
	for i := range regions {
		anchor, size := inside.Anchors.At(i), inside.Shapes.At(i)
		if input.Pending != nil {
			regions[i], anchor = op.Region{Y: anchor[0], X: anchor[1], Height: size[0], Width: size[1]}, anchor[:2]
		}
		for d, start := range anchor {
			boxes.Anchors.At(i)[d] -= start
		}
	}
	if input.Pending != nil {
		return input.Pending.Compute(regions)
	}
	return copyWindows(ctx, input, inside, layout)
}

func copyWindows(ctx *op.Context, source *op.Batch, boxes window.Boxes, layout string) (*op.Batch, error) {
	filler := strided.NewFiller(ctx, "fill_values", source.DType, layout)
	return strided.Build(ctx, source.DType, boxes.Shapes, layout, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		if anchor := boxes.Anchors.At(i); boxes.Inside(i, source.Shapes.At(i)) {
			copier.Window(target, strided.View(source, i), anchor, cudaops.Fill{})
			return nil
		}
		return filler.Window(copier, i, target, strided.View(source, i), boxes.Anchors.At(i))
	})
}
