package window

import (
	"fmt"
	"math"
	"strings"

	"godali/core/internal/op"
	"godali/core/tensor"
)

// CropArgs places a window of a given size at a relative position.
var CropArgs = []op.Arg{
	{Name: "crop", Type: op.Floats, PerSample: true,
		Doc: "The window's (height, width) or (depth, height, width). An extent of 0 or less keeps the whole " +
			"dimension. It excludes `crop_d`, `crop_h` and `crop_w`."},
	{Name: "crop_d", Type: op.Float, Default: 0.0, PerSample: true,
		Doc: "The window's depth, or its number of frames in a sequence. It needs `crop_h` and `crop_w`."},
	{Name: "crop_h", Type: op.Float, Default: 0.0, PerSample: true, Doc: "The window's height. It needs `crop_w`."},
	{Name: "crop_w", Type: op.Float, Default: 0.0, PerSample: true, Doc: "The window's width. It needs `crop_h`."},
	{Name: "crop_pos_x", Type: op.Float, Default: 0.5, PerSample: true,
		Doc: "Where the window lies, from 0 (at the left edge) to 1 (at the right edge)."},
	{Name: "crop_pos_y", Type: op.Float, Default: 0.5, PerSample: true,
		Doc: "Where the window lies, from 0 (at the top) to 1 (at the bottom)."},
	{Name: "crop_pos_z", Type: op.Float, Default: 0.5, PerSample: true,
		Doc: "Where the window lies in a volume or sequence, from 0 (at the front) to 1 (at the back)."},
	{Name: "rounding", Type: op.String, Default: "round",
		Doc: `How the window's start becomes whole: "round" (halves away from zero) or "truncate".`},
}

// The arguments for depth, height and width.
var (
	extentNames   = [3]string{"crop_d", "crop_h", "crop_w"}
	positionNames = [3]string{"crop_pos_z", "crop_pos_y", "crop_pos_x"}
)

// Crop is the window of CropArgs.
type Crop struct {
	round func(float64) float64
}

// NewCrop checks the arguments of CropArgs.
func NewCrop(args op.Args) (*Crop, error) {
	for axis, name := range extentNames {
		switch {
		case args.Has(name) && args.Has("crop"):
			return nil, op.BadArg(name, `cannot be given together with "crop"`)
		case args.Has(name) && !args.Has("crop_h"):
			return nil, op.BadArg(name, `needs "crop_h" too`)
		case args.Has(name) && !args.Has("crop_w"):
			return nil, op.BadArg(name, `needs "crop_w" too`)
		}
		if err := checkExtent(name, args.Float(name)); err != nil {
			return nil, err
		}
		if err := checkPosition(positionNames[axis], args.Float(positionNames[axis])); err != nil {
			return nil, err
		}
	}
	if args.Has("crop") && !args.PerSample("crop") {
		if err := checkExtents(args.Floats("crop")); err != nil {
			return nil, err
		}
	}
	switch rounding := args.String("rounding"); rounding {
	case "round":
		return &Crop{math.Round}, nil
	case "truncate":
		return &Crop{math.Trunc}, nil
	default:
		return nil, op.BadArg("rounding", `must be "round" or "truncate", not %q`, rounding)
	}
}

func checkExtent(name string, extent float64) error {
	if !(math.Abs(extent) <= math.MaxInt32) {
		return op.BadArg(name, "must be a size below 2^31, not %v", extent)
	}
	return nil
}

func checkExtents(extents []float64) error {
	if len(extents) != 2 && len(extents) != 3 {
		return op.BadArg("crop", "must have 2 or 3 numbers, not %d", len(extents))
	}
	for _, extent := range extents {
		if err := checkExtent("crop", extent); err != nil {
			return err
		}
	}
	return nil
}

func checkPosition(name string, position float64) error {
	if !(position >= 0 && single(position) <= 1) {
		return op.BadArg(name, "must be from 0 to 1, not %v", position)
	}
	return nil
}

// Boxes returns the window of each sample. Depth stands for frames in a layout that has no D.
func (c *Crop) Boxes(ctx *op.Context, shapes tensor.Shapes, layout string) (Boxes, error) {
	dims := [3]int{strings.IndexByte(layout, 'D'), strings.IndexByte(layout, 'H'), strings.IndexByte(layout, 'W')}
	if dims[0] < 0 {
		dims[0] = strings.IndexByte(layout, 'F')
	}
	if dims[1] < 0 || dims[2] < 0 || len(layout) != shapes.Rank() {
		return Boxes{}, fmt.Errorf("cannot crop samples of %d dimensions with the layout %q: it must name them all, "+
			"H and W among them", shapes.Rank(), layout)
	}
	var extents, positions [3]op.Values
	for axis := range dims {
		extents[axis], positions[axis] = ctx.Values(extentNames[axis]), ctx.Values(positionNames[axis])
	}
	crop, hasCrop, boxes := ctx.Values("crop"), ctx.Args.Has("crop"), wholeBoxes(shapes)
	return boxes, EachSample(ctx, shapes.Len(), func(i int) error {
		wanted := [3]float64{extents[0].Scalar(i), extents[1].Scalar(i), extents[2].Scalar(i)}
		if hasCrop {
			if err := checkExtents(crop.At(i)); err != nil {
				return err
			}
			copy(wanted[3-len(crop.At(i)):], crop.At(i))
		}
		for axis, dim := range dims {
			if err := checkExtent(extentNames[axis], wanted[axis]); err != nil {
				return err
			}
			extent, position := int(single(wanted[axis])), positions[axis].Scalar(i)
			if extent <= 0 {
				continue
			}
			if dim < 0 {
				return fmt.Errorf("the crop has the depth %d, but the layout %q has neither D nor F", extent, layout)
			}
			if err := checkPosition(positionNames[axis], position); err != nil {
				return err
			}
			boxes.Anchors.At(i)[dim] = int(c.round(single(position) * float64(shapes.At(i)[dim]-extent)))
			boxes.Shapes.At(i)[dim] = extent
		}
		return nil
	})
}

// Regions implements Picker.
func (c *Crop) Regions(ctx *op.Context, shapes tensor.Shapes) ([]op.Region, error) {
	boxes, err := c.Boxes(ctx, shapes, "HWC")
	if err != nil {
		return nil, err
	}
	return imageRegions(ctx, boxes, shapes)
}
