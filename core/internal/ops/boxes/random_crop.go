package boxes

import (
	"fmt"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/internal/device"
)

func init() {
	op.Register(op.Schema{
		Name: "random_bbox_crop",
		Doc: "Draws a window that overlaps a sample's boxes and keeps at least one. It gives the window for `slice` or " +
			"`decoders.image_slice`, x first, and the boxes that stay, as fractions of the window. " +
			"The window is in pixels with `crop_shape`, and else in fractions of the image.",
		Example: "anchor, shape, boxes, labels = fn.random_bbox_crop(boxes, labels, scaling=(0.3, 1), aspect_ratio=(0.5, 2))",
		Inputs: []op.Input{{Name: "boxes", Place: op.OnHost, Doc: "A row of 4 or 6 coordinates, from 0 to 1, for each box."},
			labelsInput},
		Outputs: []string{"anchor", "shape", "boxes", "labels, if given", "indices, if asked for"},
		Args: []op.Arg{
			{Name: "scaling", Type: op.Floats, Default: []float64{1, 1}, Doc: "The range of each side of the window, as a fraction of the image's."},
			{Name: "aspect_ratio", Type: op.Floats, Default: []float64{1, 1},
				Doc: "The range of the window's x over its y: of pixels with `input_shape`, and else of fractions. " +
					"For volumes it holds for x over z and y over z too, unless six numbers give three ranges."},
			{Name: "crop_shape", Type: op.Ints, PerSample: true,
				Doc: "The window's size in pixels, in place of `scaling` and `aspect_ratio`. It needs `input_shape`."},
			{Name: "input_shape", Type: op.Ints, PerSample: true, Doc: "The image's size in pixels."},
			{Name: "shape_layout", Type: op.String, Doc: `The order of W, H and D in both shapes; "WH" or "WHD" by default.`},
			{Name: "bbox_layout", Type: op.String, Doc: "The order of a box's numbers: x, y and z are starts, X, Y and Z ends, " +
				`and W, H and D sizes. It is "xyXY" or "xyzXYZ" by default.`},
			{Name: "ltrb", Type: op.Bool, Default: true, Doc: "An older form of `bbox_layout`: false means starts and sizes."},
			{Name: "thresholds", Type: op.Floats, Default: []float64{0}, Doc: "Least overlaps, of which one is drawn for each round of attempts."},
			{Name: "threshold_type", Type: op.String, Default: "iou",
				Doc: `What overlap is: "iou" for intersection over union, or "overlap" for the share of the box within the window.`},
			{Name: "all_boxes_above_threshold", Type: op.Bool, Default: true, Doc: "Every box must reach the threshold, rather than one."},
			{Name: "allow_no_crop", Type: op.Bool, Default: true,
				Doc: "Leaving the sample whole is drawn as often as each threshold. It is off with `crop_shape`."},
			{Name: "num_attempts", Type: op.Int, Default: 1, Doc: "The windows tried in a round, at most 100,000."},
			{Name: "total_num_attempts", Type: op.Int, Default: -1, Doc: "Takes the best window after this many. Without it, " +
				"a sample fails after a million windows or a hundred rounds, whichever is more."},
			{Name: "bbox_prune_threshold", Type: op.Float,
				Doc: "The least share of a box that must be in the window for it to stay. Without it, the box's centre must be."},
			{Name: "output_bbox_indices", Type: op.Bool, Default: false, Doc: "Also gives the input index of each box that stays."},
			op.SeedArg,
		},
		New: newRandomCrop,
	})
}

type randomCrop struct {
	cropRules
	outputs int
}

func (c *randomCrop) OutputCount() int { return c.outputs }

func ranges(args op.Args, name string, counts ...int) ([3][2]float64, error) {
	var all [3][2]float64
	numbers := args.Floats(name)
	if !slices.Contains(counts, len(numbers)) {
		return all, op.BadArg(name, "must be a range (low, high), not %v", numbers)
	}
	for k := range all {
		all[k] = [2]float64(numbers[2*k%len(numbers):])
		if low, high := all[k][0], all[k][1]; !(low >= 0 && low <= high && high >= 1.0/maxExtent && high <= op.Largest) {
			return all, op.BadArg(name, "must be a finite range with 0 <= low <= high and high above 0, not %v", numbers)
		}
	}
	return all, nil
}

func checkCropChoices(args op.Args) error {
	for _, names := range [][]string{{"ltrb", "bbox_layout"}, {"crop_shape", "scaling"}, {"crop_shape", "aspect_ratio"}} {
		if _, err := args.OneOf(names...); err != nil {
			return err
		}
	}
	notFraction := func(number float64) bool { return !(number >= 0 && number <= 1) }
	kind, thresholds := args.String("threshold_type"), args.Floats("thresholds")
	switch total, each := args.Int("total_num_attempts"), args.Int("num_attempts"); {
	case args.Has("crop_shape") && !args.Has("input_shape"):
		return op.BadArg("crop_shape", `needs "input_shape"`)
	case args.Has("crop_shape") && args.Has("allow_no_crop") && args.Bool("allow_no_crop"):
		return op.BadArg("allow_no_crop", `cannot be true with "crop_shape"`)
	case kind != "iou" && kind != "overlap":
		return op.BadArg("threshold_type", `must be "iou" or "overlap", not %q`, kind)
	case len(thresholds) == 0 || slices.ContainsFunc(thresholds, notFraction):
		return op.BadArg("thresholds", "must have numbers from 0 to 1, not %v", thresholds)
	case notFraction(args.Float("bbox_prune_threshold")):
		return op.BadArg("bbox_prune_threshold", "must be from 0 to 1, not %v", args.Float("bbox_prune_threshold"))
	case each < 1 || each > 100_000:
		return op.BadArg("num_attempts", "must be from 1 to 100000, not %d", each)
	case total != -1 && (total < 1 || total > 10_000_000):
		return op.BadArg("total_num_attempts", "must be from 1 to 10000000, or -1, not %d", total)
	case args.Floats("scaling")[1] > maxExtent:
		return op.BadArg("scaling", "must be at most %d", maxExtent)
	}
	return nil
}

func newRandomCrop(args op.Args) (op.Operator, error) {
	scaling, err := ranges(args, "scaling", 2)
	if err != nil {
		return nil, err
	}
	ratios, err := ranges(args, "aspect_ratio", 2, 6)
	if err != nil {
		return nil, err
	}
	c := &randomCrop{outputs: 2 + args.Inputs, cropRules: cropRules{
		scaling: scaling[0], ratios: ratios, thresholds: args.Floats("thresholds"),
		mayKeepAll: args.Bool("allow_no_crop") && !args.Has("crop_shape"),
		allBoxes:   args.Bool("all_boxes_above_threshold"), byShare: args.String("threshold_type") == "overlap",
		perThreshold: args.Int("num_attempts"), attempts: args.Int("total_num_attempts"), leastShare: -1}}
	if c.settles = c.attempts > 0; !c.settles {
		c.attempts = max(1_000_000, 100*c.perThreshold)
	}
	if args.Has("bbox_prune_threshold") {
		c.leastShare = float32(args.Float("bbox_prune_threshold"))
	}
	if args.Bool("output_bbox_indices") {
		c.outputs++
	}
	return c, checkCropChoices(args)
}

func inputFormat(ctx *op.Context) (format, error) {
	if ctx.Args.Has("bbox_layout") {
		return parseFormat(ctx.Args.String("bbox_layout"))
	}
	axes := 2
	if shapes := ctx.Inputs[0].Shapes; ctx.Len() > 0 && shapes.Rank() == 2 && shapes.At(0)[1] == 6 {
		axes = 3
	}
	return plainFormat(axes, !ctx.Args.Bool("ltrb")), nil
}

// extents returns a shape argument of each sample with x first, or else the fallback.
func extents(ctx *op.Context, name string, axes int, fallback [3]float64) ([][3]float64, error) {
	all := slices.Repeat([][3]float64{fallback}, ctx.Len())
	if !ctx.Args.Has(name) {
		return all, nil
	}
	values, err := ctx.Within(name, 1, maxExtent)
	if err != nil {
		return nil, err
	}
	layout := "WHD"[:axes]
	if ctx.Args.Has("shape_layout") {
		layout = ctx.Args.String("shape_layout")
	}
	for i := range all {
		if len(values.At(i)) != len(layout) {
			return nil, op.BadArg(name, "is %v, but must have an extent for each letter of %q", values.At(i), layout)
		}
		for axis, letter := range "WHD"[:axes] {
			place := strings.IndexRune(layout, letter)
			if place < 0 {
				return nil, op.BadArg("shape_layout", "is %q, which lacks %c", layout, letter)
			}
			all[i][axis] = values.At(i)[place]
		}
	}
	return all, nil
}

func checkWithinImage(boxes []box, axes int) error {
	// A start plus a size may be rounded to just beyond the edge.
	const rounding = 1e-5
	for k := range boxes {
		for axis := range axes {
			if b := &boxes[k]; min(b.low[axis], b.high[axis]) < -rounding || max(b.low[axis], b.high[axis]) > 1+rounding {
				return fmt.Errorf("the box from %v to %v is not within 0 and 1", b.low[:axes], b.high[:axes])
			}
		}
	}
	return nil
}

func (c *randomCrop) Run(ctx *op.Context) ([]*op.Batch, error) {
	f, err := inputFormat(ctx)
	if err != nil {
		return nil, err
	}
	images, err := extents(ctx, "input_shape", f.axes, [3]float64{1, 1, 1})
	if err != nil {
		return nil, err
	}
	sizes, err := extents(ctx, "crop_shape", f.axes, [3]float64{})
	if err != nil {
		return nil, err
	}
	samples, err := readBoxes(ctx, f)
	if err != nil {
		return nil, err
	}
	windows, err := newVectors(ctx, tensor.Float32, f.axes)
	if err != nil {
		return nil, err
	}
	kept := make([]survivors, ctx.Len())
	const samplesPerTask = 32
	err = window.InParallel(ctx, samplesPerTask, func(i int) (err error) {
		search := cropSearch{&c.cropRules, ctx.Random(i), f.axes, samples[i], images[i], sizes[i]}
		kept[i], err = search.run(floats(windows[0], i), floats(windows[1], i))
		return err
	})
	if err != nil {
		return nil, err
	}
	outputs, err := writeSurvivors(ctx, f, kept)
	if outputs = append(windows, outputs...); err != nil || len(outputs) == c.outputs {
		return outputs, err
	}
	indices, err := ctx.NewBatch(tensor.CPU, tensor.Int32, withRows(tensor.UniformShapes(ctx.Len(), 0), kept), "")
	for i := 0; err == nil && i < len(kept); i++ {
		copy(device.Slice[int32](indices.Addrs[i], len(kept[i].indices)), kept[i].indices)
	}
	return append(outputs, indices), err
}
