package boxes

import (
	"math"
	"strings"

	"godali/core/internal/op"
)

func init() {
	op.Register(op.Schema{
		Name: "bbox_rotate",
		Doc: "Moves boxes as `rotate` turns their image, cuts them to the canvas, and drops those that have mostly left it. " +
			"Give it the image's shape from before the rotation.",
		Example: "boxes, labels = fn.bbox_rotate(boxes, labels, angle=angle, input_shape=images.shape())",
		Inputs:  []op.Input{boxesInput, labelsInput},
		Outputs: []string{"boxes", "labels, if given"},
		Args: []op.Arg{
			{Name: "angle", Type: op.Float, Required: true, PerSample: true, Doc: "Degrees, counterclockwise."},
			{Name: "input_shape", Type: op.Ints, Required: true, PerSample: true, Doc: "The image's shape."},
			{Name: "shape_layout", Type: op.String, Default: "HW", Doc: "Says where H and W stand in `input_shape`."},
			{Name: "bbox_layout", Type: op.String, Default: "xyXY", Doc: `"xyXY" for two corners, or "xyWH" for a corner and a size.`},
			{Name: "bbox_normalized", Type: op.Bool, Default: true, Doc: "Coordinates are fractions of the image's size, rather than pixels."},
			{Name: "keep_size", Type: op.Bool, Default: false, Doc: "The canvas has the image's size, rather than one that holds all of it."},
			{Name: "size", Type: op.Floats, PerSample: true, Doc: "The canvas's height and width."},
			{Name: "mode", Type: op.String, Default: "expand",
				Doc: `"expand" encloses the turned box, "fixed" keeps its size, and "halfway" lies between them.`},
			{Name: "remove_threshold", Type: op.Float, Default: 0.1, Doc: "The least share of a box's area that must stay on the canvas."},
		},
		New: newRotation,
	})
}

type rotation struct {
	format  format
	outputs int
	// places has the index of the width and of the height in input_shape.
	places [2]int
	// shrink is the share of a box's growth that is taken back.
	shrink, threshold float64
	relative          bool
}

func newRotation(args op.Args) (op.Operator, error) {
	f, err := parseFormat(args.String("bbox_layout"))
	layout, threshold := args.String("shape_layout"), args.Float("remove_threshold")
	places := [2]int{strings.IndexByte(layout, 'W'), strings.IndexByte(layout, 'H')}
	shrink, known := map[string]float64{"expand": 0, "halfway": 0.5, "fixed": 1}[args.String("mode")]
	switch {
	case err != nil || f.axes != 2:
		return nil, op.BadArg("bbox_layout", `must be "xyXY" or "xyWH", not %q`, args.String("bbox_layout"))
	case min(places[0], places[1]) < 0:
		return nil, op.BadArg("shape_layout", "must have H and W, unlike %q", layout)
	case !known:
		return nil, op.BadArg("mode", `must be "expand", "halfway" or "fixed", not %q`, args.String("mode"))
	case !(threshold >= 0 && threshold <= 1):
		return nil, op.BadArg("remove_threshold", "must be from 0 to 1, not %v", threshold)
	case args.Bool("keep_size") && args.Has("size"):
		return nil, op.BadArg("size", `cannot be given together with "keep_size"`)
	}
	return &rotation{f, args.Inputs, places, shrink, threshold, args.Bool("bbox_normalized")}, nil
}

func (r *rotation) OutputCount() int { return r.outputs }

// turn is the rotation of an image onto a canvas. Sizes are width and height.
type turn struct {
	sin, cos      float64
	image, canvas [2]float64
}

// enclose returns the size of the upright box around a turned one.
func (t *turn) enclose(size [2]float64) [2]float64 {
	sin, cos := math.Abs(t.sin), math.Abs(t.cos)
	return [2]float64{cos*size[0] + sin*size[1], sin*size[0] + cos*size[1]}
}

// fitCanvas chooses the canvas as rotate does, with the parity that keeps pixel centres aligned.
func (t *turn) fitCanvas() {
	for axis, extent := range t.enclose(t.image) {
		like := t.image[axis]
		if math.Abs(t.sin) > math.Abs(t.cos)+1e-9 {
			like = t.image[1-axis]
		}
		extent = math.Ceil(extent - 0.01)
		t.canvas[axis] = extent + math.Mod(extent+like, 2)
	}
}

func (r *rotation) Run(ctx *op.Context) ([]*op.Batch, error) {
	angles, err := ctx.Within("angle", -op.Largest, op.Largest)
	if err != nil {
		return nil, err
	}
	sizes, err := ctx.Within("size", 1, maxExtent)
	if err != nil {
		return nil, err
	}
	shapes, err := ctx.Within("input_shape", 1, maxExtent)
	if err != nil {
		return nil, err
	}
	samples, err := readBoxes(ctx, r.format)
	if err != nil {
		return nil, err
	}
	kept := make([]survivors, len(samples))
	for i, boxes := range samples {
		shape, size := shapes.At(i), sizes.At(i)
		if len(shape) <= max(r.places[0], r.places[1]) {
			return nil, op.BadArg("input_shape", `is %v, which is shorter than "shape_layout"`, shape)
		}
		t := turn{image: [2]float64{shape[r.places[0]], shape[r.places[1]]}}
		t.sin, t.cos = math.Sincos(angles.Scalar(i) * (math.Pi / 180))
		switch {
		case len(size) == 2:
			t.canvas = [2]float64{math.Floor(size[1]), math.Floor(size[0])}
		case len(size) != 0:
			return nil, op.BadArg("size", "must be a height and a width, not %v", size)
		case ctx.Args.Bool("keep_size"):
			t.canvas = t.image
		default:
			t.fitCanvas()
		}
		kept[i] = inPlace(boxes)
		for k, b := range boxes {
			if r.move(&t, &b) {
				kept[i].add(b, k)
			}
		}
	}
	return writeSurvivors(ctx, r.format, kept)
}

// move turns a box, and reports whether it stays.
func (r *rotation) move(t *turn, b *box) bool {
	from, to := [2]float64{1, 1}, [2]float64{1, 1}
	if r.relative {
		from, to = t.image, t.canvas
	}
	var center, size [2]float64
	for axis := range center {
		low, high := float64(b.low[axis])*from[axis], float64(b.high[axis])*from[axis]
		center[axis], size[axis] = (low+high-t.image[axis])/2, math.Abs(high-low)
	}
	center = [2]float64{t.cos*center[0] + t.sin*center[1], t.cos*center[1] - t.sin*center[0]}
	grown := t.enclose(size)
	if (size[0] < size[1]) != (grown[0] < grown[1]) {
		size[0], size[1] = size[1], size[0]
	}
	share := 1.0
	for axis, limit := range t.canvas {
		middle, extent := center[axis]+limit/2, grown[axis]-r.shrink*(grown[axis]-size[axis])
		start, end := middle-extent/2, middle+extent/2
		low, high := min(max(start, 0), limit), min(max(end, 0), limit)
		b.low[axis], b.high[axis] = float32(low/to[axis]), float32(high/to[axis])
		share *= (high - low) / (end - start)
	}
	// A box without area has a share of NaN, and goes. Rounding must not drop one that touches the edge.
	return share >= r.threshold-1e-6
}
