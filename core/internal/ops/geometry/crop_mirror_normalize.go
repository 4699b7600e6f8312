package geometry

import (
	"math/bits"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/cudaops"
)

// normalizeLayouts lists first, for each rank, the layout assumed for an input that has none.
var normalizeLayouts = []string{"HWC", "CHW", "DHWC", "CDHW", "FHWC", "FCHW", "CFHW", "FDHWC", "FCDHW", "CFDHW"}

// The values of out_of_bounds_policy.
const (
	refuseOutside = "error"
	padOutside    = "pad"
	trimOutside   = "trim_to_shape"
)

func init() {
	op.Register(op.Schema{
		Name: "crop_mirror_normalize",
		Doc: "Crops, mirrors, normalises, casts and transposes images, sequences or volumes, in one pass.\n\n" +
			"Each element becomes `scale * (element - mean) / std + shift`. Without a crop size nothing is cropped. " +
			"Directly after a resize or a decoder, only the cropped window is ever computed.",
		Example: "images = fn.crop_mirror_normalize(images, crop=(224, 224), mean=[123.7, 116.3, 103.5], " +
			"std=[58.4, 57.1, 57.4], mirror=fn.random.coin_flip())",
		Inputs: []op.Input{{Name: "input",
			Doc: "Images, sequences or volumes of uint8, int16, uint16, int32, float16 or float, with a channel dimension."}},
		Outputs: []string{"normalized"},
		Args: slices.Concat(window.CropArgs, []op.Arg{
			{Name: "mirror", Type: op.Int, Default: 0, PerSample: true, Doc: "Flips left and right, unless it is 0."},
			{Name: "mean", Type: op.Floats, Default: 0.0, PerSample: true,
				Doc: "What is subtracted: a number for each channel, or one for all."},
			{Name: "std", Type: op.Floats, Default: 1.0, PerSample: true,
				Doc: "What is divided by: a number for each channel, or one for all."},
			{Name: "scale", Type: op.Float, Default: 1.0, Doc: "Multiplies the normalised value."},
			{Name: "shift", Type: op.Float, Default: 0.0, Doc: "Is added last."},
			{Name: "dtype", Type: op.DataType, Default: tensor.Float32,
				Doc: "The output's type: float, float16, bfloat16, uint8 or int8. Integers are rounded and saturate."},
			{Name: "output_dtype", Type: op.DataType, Doc: "An older name for `dtype`."},
			{Name: "output_layout", Type: op.String, Default: "CHW",
				Doc: `The input's layout in the order wanted. With "" the order stays.`},
			{Name: "pad_output", Type: op.Bool, Default: false,
				Doc: "Adds channels up to the next power of two. They are 0, or `fill_values` if the policy is to pad."},
			policyArg,
			{Name: "fill_values", Type: op.Floats, Default: 0.0,
				Doc: `What the policy "pad" fills with, not normalised: a number for each output channel, or one for all.`},
			imageTypeArg,
		}),
		New: newCropMirrorNormalize,
	})
}

type cropMirrorNormalize struct {
	crop           *window.Crop
	normalizing    normalizing
	dtype          tensor.DType
	layout, policy string
	padChannels    bool
}

func newCropMirrorNormalize(args op.Args) (op.Operator, error) {
	c := &cropMirrorNormalize{
		layout: args.String("output_layout"), policy: args.String("out_of_bounds_policy"), padChannels: args.Bool("pad_output"),
	}
	if err := checkPolicy(args); err != nil {
		return nil, err
	}
	if c.layout != "" && !slices.ContainsFunc(normalizeLayouts, c.reorders) {
		return nil, op.BadArg("output_layout", "must have each of H, W and C once, and may have D and F, not %q", c.layout)
	}
	typeName := "dtype"
	if args.Has("output_dtype") {
		if typeName = "output_dtype"; args.Has("dtype") {
			return nil, op.BadArg(typeName, `cannot be given together with "dtype"`)
		}
	}
	if c.dtype = args.DType(typeName); !slices.Contains(cudaops.NormalizeTargets, c.dtype) {
		return nil, op.BadArg(typeName, "must be one of %v, not %v", cudaops.NormalizeTargets, c.dtype)
	}
	var err error
	if c.crop, err = window.NewCrop(args); err != nil {
		return nil, err
	}
	c.normalizing, err = newNormalizing(args, c.policy == padOutside)
	return c, err
}

// reorders reports whether the output layout has the same letters as the given one.
func (c *cropMirrorNormalize) reorders(layout string) bool {
	return len(layout) == len(c.layout) && strings.Trim(layout, c.layout) == ""
}

func (*cropMirrorNormalize) Pulls() {}

func (c *cropMirrorNormalize) Run(ctx *op.Context) ([]*op.Batch, error) {
	job, err := c.plan(ctx)
	if err != nil {
		return nil, err
	}
	output, err := job.run()
	return []*op.Batch{output}, err
}

// normalization is the operator's work on one batch.
type normalization struct {
	ctx    *op.Context
	input  *op.Batch
	output op.Batch // without its memory
	layout string   // of the input
	// order gives the input dimension of each output dimension.
	order    []int
	boxes    window.Boxes
	mirror   op.Values
	channels [][]cudaops.Channel
}

func (c *cropMirrorNormalize) plan(ctx *op.Context) (n *normalization, err error) {
	input := ctx.Inputs[0]
	n = &normalization{ctx: ctx, input: input, mirror: ctx.Values("mirror")}
	if err := checkInputType(input, cudaops.NormalizeSources); err != nil {
		return nil, err
	}
	if n.layout, err = op.LayoutOf(input, normalizeLayouts...); err != nil {
		return nil, err
	}
	outputLayout := c.layout
	if outputLayout == "" {
		outputLayout = n.layout
	} else if !c.reorders(n.layout) {
		return nil, op.BadArg("output_layout", "is %q, which is no reordering of the input's layout %q", c.layout, n.layout)
	}
	for _, letter := range outputLayout {
		n.order = append(n.order, strings.IndexRune(n.layout, letter))
	}
	if n.boxes, err = windowsOf(ctx, c.crop, input.Shapes, n.layout); err != nil {
		return nil, err
	}
	channelDim := strings.IndexByte(n.layout, 'C')
	n.channels, err = c.normalizing.channels(ctx, func(i int) (in, out int) {
		if in = input.Shapes.At(i)[channelDim]; c.padChannels && in > 0 {
			return in, 1 << bits.Len(uint(in-1))
		}
		return in, in
	})
	if err != nil {
		return nil, err
	}
	shapes := tensor.NewShapes(input.Len(), len(n.order))
	for i := range input.Len() {
		n.boxes.Shapes.At(i)[channelDim] = len(n.channels[i])
		for d, dim := range n.order {
			shapes.At(i)[d] = n.boxes.Shapes.At(i)[dim]
		}
	}
	n.output = op.Batch{DType: c.dtype, Shapes: shapes, Layout: outputLayout}
	return n, nil
}

func (n *normalization) run() (*op.Batch, error) {
	if n.input.Pending == nil {
		return n.copyFrom(n.input)
	}
	regions, padded := n.regions()
	finish := cudaops.Finish{Target: n.output.DType, Planar: n.output.Layout == "CHW"}
	joinable := !padded && (finish.Planar || n.output.Layout == imageLayout)
	if resize, ok := n.input.Pending.(*resampling); ok && joinable && resize.join(finish, regions, n.mirror, n.channels) {
		return resize.write(n.output.DType, n.output.Shapes, n.output.Layout)
	}
	source, err := n.input.Pending.Compute(regions)
	if err != nil {
		return nil, err
	}
	for i, region := range regions {
		n.boxes.Anchors.At(i)[0] -= region.Y
		n.boxes.Anchors.At(i)[1] -= region.X
	}
	return n.copyFrom(source)
}

// regions returns the part of each image within its window, and whether any window is larger than that.
func (n *normalization) regions() (regions []op.Region, padded bool) {
	regions = make([]op.Region, n.input.Len())
	for i := range regions {
		anchor, size, shape := n.boxes.Anchors.At(i), n.boxes.Shapes.At(i), n.input.Shapes.At(i)
		// In each dimension a window either lies within the image or covers it.
		regions[i] = op.Region{
			Y: max(anchor[0], 0), X: max(anchor[1], 0), Height: min(size[0], shape[0]), Width: min(size[1], shape[1]),
		}
		padded = padded || size[0] > shape[0] || size[1] > shape[1]
	}
	return regions, padded
}

func (n *normalization) copyFrom(source *op.Batch) (*op.Batch, error) {
	output, err := n.ctx.NewBatch(n.ctx.Device, n.output.DType, n.output.Shapes, n.output.Layout)
	if err != nil {
		return nil, err
	}
	samples, widthDim := make([]cudaops.Normalization, source.Len()), strings.IndexByte(n.layout, 'W')
	for i := range samples {
		sample, shape := &samples[i], source.Shapes.At(i)
		sample.Source, sample.Target, sample.Channels = source.Addrs[i], output.Addrs[i], n.channels[i]
		for d, dim := range n.order {
			sample.Dims[d] = cudaops.CopiedDim{
				Extent: shape[dim], Stride: product(shape[dim+1:]),
				Window:   cudaops.Span{Start: n.boxes.Anchors.At(i)[dim], Count: n.boxes.Shapes.At(i)[dim]},
				Reversed: dim == widthDim && n.mirror.Scalar(i) != 0,
			}
		}
	}
	return output, cudaops.Normalize(n.ctx.Queue(), cudaops.NormalizeFormat{
		Source: source.DType, Target: n.output.DType,
		Rank: len(n.order), ChannelDim: strings.IndexByte(n.output.Layout, 'C'),
	}, samples)
}
