package geometry

import (
	"fmt"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/cudaops"
)

var planeLayouts = []string{"HWC", "CHW", "FHWC", "FCHW", "CFHW"}

func init() {
	op.Register(op.Schema{
		Name: "random_resized_crop",
		Doc: "Resizes a random window of each image or sequence to a fixed size.\n\n" +
			"Unlike a crop followed by `resize`, it lets the filter see the pixels just outside the window.",
		Example: "images = fn.random_resized_crop(images, size=(224, 224))",
		Inputs: []op.Input{{Name: "input",
			Doc: "Images or sequences of uint8, int16, uint16 or float, with the channels first or last."}},
		Outputs: []string{"resized"},
		Args: slices.Concat([]op.Arg{
			{Name: "size", Type: op.Ints, Required: true, Doc: "The output's (height, width), or one number for both."},
		}, window.RandomCropArgs, filterArgs),
		New: newRandomResizedCrop,
	})
}

type randomResizedCrop struct {
	crop          *window.RandomCrop
	height, width int
}

func newRandomResizedCrop(args op.Args) (op.Operator, error) {
	size := args.Ints("size")
	if len(size) != 1 && len(size) != 2 {
		return nil, op.BadArg("size", "must have 1 or 2 numbers, not %d", len(size))
	}
	if slices.Min(size) < 1 || slices.Max(size) > cudaops.MaxAxisExtent {
		return nil, op.BadArg("size", "must be from 1 to %d, not %v", cudaops.MaxAxisExtent, size)
	}
	crop, err := window.NewRandomCrop(args)
	if err != nil {
		return nil, err
	}
	return &randomResizedCrop{crop, int(size[0]), int(size[len(size)-1])}, checkFilterArgs(args)
}

func (*randomResizedCrop) Defers() {}
func (*randomResizedCrop) Pulls()  {}

func (r *randomResizedCrop) Run(ctx *op.Context) ([]*op.Batch, error) {
	layout, err := op.LayoutOf(ctx.Inputs[0], planeLayouts...)
	if err != nil {
		return nil, err
	}
	resized, err := resample(ctx, layout, func(i int, extents []int) ([3]mapping, error) {
		region := r.crop.Draw(ctx.Random(i), extents[0], extents[1])
		if region.Height == 0 {
			return [3]mapping{}, fmt.Errorf("the image of %d by %d pixels is empty", extents[0], extents[1])
		}
		return [3]mapping{
			{float32(region.Y), float32(region.Y + region.Height), r.height},
			{float32(region.X), float32(region.X + region.Width), r.width},
		}, nil
	})
	return []*op.Batch{resized}, err
}
