package geometry

import (
	"errors"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
)

func init() {
	op.Register(op.Schema{
		Name:    "resize_crop_mirror",
		Doc:     "Resizes, crops and flips images, sequences or volumes, computing only the window. Beyond its edges a sample repeats its edge pixels.",
		Example: "images = fn.resize_crop_mirror(images, resize_shorter=256, crop=(224, 224), mirror=fn.random.coin_flip())",
		Inputs:  []op.Input{resizeInput},
		Outputs: []string{"resized"},
		Args: slices.Concat(sizeArgs, filterArgs, window.CropArgs, []op.Arg{{Name: "mirror", Type: op.Int, Default: 0, PerSample: true,
			Doc: "The sum of 1 to flip left and right, 2 to flip top and bottom, and 4 to flip front and back."}}),
		New: func(args op.Args) (op.Operator, error) {
			sizing, sizeErr := newSizing(args)
			crop, cropErr := window.NewCrop(args)
			return &resizeCropMirror{sizing, crop}, errors.Join(sizeErr, cropErr, checkFilterArgs(args))
		},
	})
}

type resizeCropMirror struct {
	sizing *sizing
	crop   *window.Crop
}

func (*resizeCropMirror) Defers() {}
func (*resizeCropMirror) Pulls()  {}

func (r *resizeCropMirror) Run(ctx *op.Context) ([]*op.Batch, error) {
	layout, err := op.LayoutOf(ctx.Inputs[0], resizeLayouts...)
	if err != nil {
		return nil, err
	}
	first, count := spatialDims(layout)
	shapes, wholes, mappingsOf := ctx.Inputs[0].Shapes.Clone(), make([][3]mapping, ctx.Len()), r.sizing.mapper(ctx)
	err = window.EachSample(ctx, len(wholes), func(i int) (err error) {
		extents := shapes.At(i)[first : first+count]
		wholes[i], err = mappingsOf(i, extents)
		for d := range extents {
			extents[d] = wholes[i][d].size
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	boxes, err := r.crop.Boxes(ctx, shapes, layout)
	if err != nil {
		return nil, err
	}
	mirror := ctx.Values("mirror")
	resized, err := resample(ctx, layout, func(i int, extents []int) (mappings [3]mapping, err error) {
		if !slices.Equal(boxes.Shapes.At(i)[:first], shapes.At(i)[:first]) {
			return mappings, errors.New("the crop has a depth, but the samples are not volumes")
		}
		for d, whole := range wholes[i][:count] {
			anchor, size := boxes.Anchors.At(i)[first+d], boxes.Shapes.At(i)[first+d]
			step := float64(whole.end-whole.start) / float64(max(whole.size, 1))
			from, to := float64(whole.start)+float64(anchor)*step, float64(whole.start)+float64(anchor+size)*step
			if size > 0 && extents[d] == 0 || size > farthest || max(from, to, -from, -to) > farthest {
				return mappings, errors.New("the sample is empty, or the crop reaches too far outside it")
			}
			if int(mirror.Scalar(i))>>(count-1-d)&1 != 0 {
				from, to = to, from
			}
			mappings[d] = mapping{float32(from), float32(to), size}
		}
		return mappings, nil
	})
	return []*op.Batch{resized}, err
}
