// Package torchvision runs the transforms of the PyTorch plugin's DataLoader, with torchvision's
// distributions and Pillow's pixels.
package torchvision

import (
	"encoding/json"
	"fmt"
	"image"
	"sync"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/internal/rng"
	"godali/core/tensor"
	"godali/cudaops"
	"godali/internal/device"
)

func init() {
	op.Register(op.Schema{
		Name: "_torchvision.compose",
		Doc:  "Transforms images as a torchvision Compose does, and gives them with their channels first.",
		Inputs: []op.Input{
			{Name: "images", Doc: "RGB images of uint8."},
			{Name: "draws", Place: op.OnHost, Doc: "Two int64 for each sample's random numbers: a seed and a position."},
		},
		Outputs: []string{"tensors"},
		Args: []op.Arg{
			{Name: "program", Type: op.String, Required: true, Doc: "The transforms and the table of levels, as JSON."},
			{Name: "dtype", Type: op.DataType, Required: true, Doc: "The type of the table's elements, and so of the result."},
		},
		New: newCompose,
	})
}

type compose struct {
	Steps []step
	// Erasing, if there is one, comes after all steps.
	Erasing *step
	Planes  cudaops.PlaneFormat
	dtype   tensor.DType
}

func newCompose(args op.Args) (op.Operator, error) {
	c := &compose{dtype: args.DType("dtype")}
	if err := json.Unmarshal([]byte(args.String("program")), c); err != nil {
		return nil, op.BadArg("program", "cannot be read: %v", err)
	}
	planes := &c.Planes
	planes.ElementBytes = c.dtype.Size()
	if planes.Channels < 1 || planes.Channels > 3 || planes.ElementBytes == 0 || planes.Noisy && c.dtype != tensor.Float32 ||
		len(planes.Table) != planes.Channels*cudaops.PlaneEntries*planes.ElementBytes {
		return nil, op.BadArg("program", "has no table for %d channels of %v", planes.Channels, c.dtype)
	}
	return c, resolve(c.Steps)
}

func (*compose) Pulls() {}

// spareRenderings keeps the samples' lists of edits, which would else be allocated for each one.
var spareRenderings = sync.Pool{New: func() any { return new([]cudaops.Rendering) }}

func (c *compose) Run(ctx *op.Context) ([]*op.Batch, error) {
	spare := spareRenderings.Get().(*[]cudaops.Rendering)
	defer spareRenderings.Put(spare)
	if len(*spare) < ctx.Len() {
		*spare = make([]cudaops.Rendering, ctx.Len())
	}
	samples := (*spare)[:ctx.Len()]
	shapes, err := c.plan(ctx, samples)
	if err != nil {
		return nil, err
	}
	source, err := pull(ctx.Inputs[0], samples)
	if err != nil {
		return nil, err
	}
	output, err := ctx.NewBatch(ctx.Device, c.dtype, shapes, "CHW")
	if err != nil {
		return nil, err
	}
	for i := range samples {
		samples[i].Source, samples[i].Target = source.Addrs[i], output.Addrs[i]
	}
	return []*op.Batch{output}, cudaops.Render(ctx.Queue(), c.Planes, samples)
}

// plan draws each sample's edits, and returns the shapes of the results.
func (c *compose) plan(ctx *op.Context, samples []cudaops.Rendering) (tensor.Shapes, error) {
	images, draws, shapes := ctx.Inputs[0], ctx.Inputs[1], tensor.NewShapes(len(samples), 3)
	if images.DType != tensor.Uint8 || images.Shapes.Rank() != 3 || draws.DType != tensor.Int64 {
		return shapes, fmt.Errorf("needs images of uint8 and draws of int64, not %v and %v", images.DType, draws.DType)
	}
	var s sample
	return shapes, window.EachSample(ctx, len(samples), func(i int) error {
		shape, rendering := images.Shapes.At(i), &samples[i]
		if shape[2] != 3 || draws.Shapes.Volume(i) != 2 {
			return fmt.Errorf("needs 3 channels and 2 draws, not %d and %d", shape[2], draws.Shapes.Volume(i))
		}
		draw, size := device.Slice[int64](draws.Addrs[i], 2), image.Pt(shape[1], shape[0])
		s = sample{Picture: &rendering.Picture, random: rng.NewStream(rng.Key(draw[0]), 0, draw[1])}
		if s.Reset(size); s.allows(size) {
			s.runAll(c.Steps)
		}
		rendering.Erased, rendering.NoiseKey = s.erased(c.Erasing), s.random.Uint64()
		copy(shapes.At(i), []int{c.Planes.Channels, s.Size().Y, s.Size().X})
		return s.err
	})
}

// pull returns the images, of which a decoder makes only the parts that are needed.
func pull(images *op.Batch, samples []cudaops.Rendering) (*op.Batch, error) {
	regions := make([]op.Region, len(samples))
	for i := range samples {
		held := samples[i].Needs()
		if shape := images.Shapes.At(i); images.Pending == nil {
			held = image.Rect(0, 0, shape[1], shape[0])
		}
		samples[i].Held, regions[i] = held, op.Region{Y: held.Min.Y, X: held.Min.X, Height: held.Dy(), Width: held.Dx()}
	}
	if images.Pending == nil {
		return images, nil
	}
	return images.Pending.Compute(regions)
}
