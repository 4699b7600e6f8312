package boxes

import (
	"fmt"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
)

func init() {
	relativeBoxes := []op.Input{{Name: "boxes", Place: op.OnHost, Doc: "Four numbers for each box, as fractions of the image's size."}}
	ltrbArg := op.Arg{Name: "ltrb", Type: op.Bool, Default: false,
		Doc: "A box is its left, top, right and bottom, rather than its left, top, width and height."}
	op.Register(op.Schema{
		Name:    "bb_flip",
		Doc:     "Mirrors boxes as `flip` mirrors their image.",
		Example: "boxes = fn.bb_flip(boxes, ltrb=True, horizontal=mirror)",
		Inputs:  relativeBoxes,
		Outputs: []string{"flipped"},
		Args: []op.Arg{
			{Name: "horizontal", Type: op.Int, Default: 1, PerSample: true, Doc: "Swaps left and right, unless it is 0."},
			{Name: "vertical", Type: op.Int, Default: 0, PerSample: true, Doc: "Swaps top and bottom, unless it is 0."},
			ltrbArg,
		},
		New: op.Checked(op.Func(flipBoxes)),
	})
	op.Register(op.Schema{
		Name:    "bbox_paste",
		Doc:     "Moves boxes as `paste` moves their image onto a larger canvas.",
		Example: "boxes = fn.bbox_paste(boxes, ratio=ratio, paste_x=x, paste_y=y, ltrb=True)",
		Inputs:  relativeBoxes,
		Outputs: []string{"moved"},
		Args: []op.Arg{
			{Name: "ratio", Type: op.Float, Required: true, PerSample: true, Doc: "The canvas's size over the image's, 1 or more."},
			{Name: "paste_x", Type: op.Float, Default: 0.5, PerSample: true, Doc: "The image's place, from 0 at the left to 1 at the right."},
			{Name: "paste_y", Type: op.Float, Default: 0.5, PerSample: true, Doc: "The image's place, from 0 at the top to 1 at the bottom."},
			ltrbArg,
		},
		New: op.Checked(op.Func(pasteBoxes)),
	})
	args := []op.Arg{{Name: "layout", Type: op.String, Default: "",
		Doc: "The letter of each coordinate of a point. By default they are x, y and z, in that order."}}
	for axis, letter := range strings.Split("xyz", "") {
		args = append(args,
			op.Arg{Name: "flip_" + letter, Type: op.Int, Default: axis == 0, PerSample: true,
				Doc: "Mirrors the " + letter + " coordinate, unless it is 0."},
			op.Arg{Name: "center_" + letter, Type: op.Float, Default: 0.5, PerSample: true,
				Doc: "The " + letter + " coordinate that stays in place."})
	}
	op.Register(op.Schema{
		Name:    "coord_flip",
		Doc:     "Mirrors points about a centre.",
		Example: "keypoints = fn.coord_flip(keypoints, flip_x=mirror)",
		Inputs:  []op.Input{{Name: "points", Place: op.OnHost, Doc: "A row of 1 to 3 coordinates for each point."}},
		Outputs: []string{"flipped"},
		Args:    args,
		New:     op.Checked(op.Func(flipPoints)),
	})
}

// moveBoxes returns the input with each box changed.
func moveBoxes(ctx *op.Context, move func(i int, b *box)) (*op.Batch, error) {
	f := plainFormat(2, !ctx.Args.Bool("ltrb"))
	samples, err := readBoxes(ctx, f)
	if err != nil {
		return nil, err
	}
	output, err := ctx.NewBatch(tensor.CPU, tensor.Float32, ctx.Inputs[0].Shapes, "")
	if err != nil {
		return nil, err
	}
	for i, boxes := range samples {
		for k := range boxes {
			move(i, &boxes[k])
			f.write(floats(output, i)[4*k:], boxes[k])
		}
	}
	return output, nil
}

func flipBoxes(ctx *op.Context) (*op.Batch, error) {
	flips := []op.Values{ctx.Values("horizontal"), ctx.Values("vertical")}
	return moveBoxes(ctx, func(i int, b *box) {
		for axis, flip := range flips {
			if flip.Scalar(i) != 0 {
				b.low[axis], b.high[axis] = 1-b.high[axis], 1-b.low[axis]
			}
		}
	})
}

func pasteBoxes(ctx *op.Context) (*op.Batch, error) {
	ratios, err := ctx.Within("ratio", 1, op.Largest)
	if err != nil {
		return nil, err
	}
	var places [2]op.Values
	for axis, name := range []string{"paste_x", "paste_y"} {
		if places[axis], err = ctx.Within(name, 0, 1); err != nil {
			return nil, err
		}
	}
	return moveBoxes(ctx, func(i int, b *box) {
		ratio := ratios.Scalar(i)
		for axis, place := range places {
			// In float64, an edge at 1 cannot be rounded to beyond it.
			margin := place.Scalar(i) * (ratio - 1)
			b.low[axis] = float32((float64(b.low[axis]) + margin) / ratio)
			b.high[axis] = float32((float64(b.high[axis]) + margin) / ratio)
		}
	})
}

func flipPoints(ctx *op.Context) (*op.Batch, error) {
	input, layout := ctx.Inputs[0], ctx.Args.String("layout")
	if strings.Trim(layout, "xyz") != "" {
		return nil, op.BadArg("layout", "may have only the letters x, y and z, unlike %q", layout)
	}
	centers, err := ctx.Finite("center_x", "center_y", "center_z")
	if err != nil {
		return nil, err
	}
	flips, points := []op.Values{ctx.Values("flip_x"), ctx.Values("flip_y"), ctx.Values("flip_z")}, op.Numbers(input)
	output, err := ctx.NewBatch(tensor.CPU, tensor.Float32, input.Shapes, "")
	if err != nil {
		return nil, err
	}
	return output, window.EachSample(ctx, ctx.Len(), func(i int) error {
		shape, letters := input.Shapes.At(i), layout
		if len(shape) != 2 || shape[1] > 3 {
			return fmt.Errorf("the points must be rows of 1 to 3 coordinates, but have the shape %v", shape)
		}
		if letters == "" {
			letters = "xyz"[:shape[1]]
		}
		from, to := points.At(i), floats(output, i)
		if len(letters) != shape[1] && len(from) > 0 {
			return op.BadArg("layout", "is %q, but the points have %d coordinates", layout, shape[1])
		}
		for column, letter := range letters {
			offset, sign := 0.0, 1.0
			if axis := letter - 'x'; flips[axis].Scalar(i) != 0 {
				offset, sign = 2*centers[axis].Scalar(i), -1
			}
			for at := column; at < len(from); at += len(letters) {
				to[at] = float32(offset + sign*from[at])
			}
		}
		return nil
	})
}
