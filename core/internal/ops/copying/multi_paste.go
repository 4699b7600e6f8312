package copying

import (
	"errors"
	"fmt"
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/strided"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/cudaops"
)

// pastePairs are the arguments with a (y, x) for each region. Each has a relative form too.
var pastePairs = [3]struct{ name, doc, relativeTo string }{
	{"in_anchors", "Where each region starts in its source, as (y, x); at the corner by default.", "source"},
	{"shapes", "The (height, width) of each region; by default as much as fits.", "source"},
	{"out_anchors", "Where each region starts on the canvas, as (y, x); at the corner by default.", "canvas"},
}

// The indexes of pastePairs.
const sourceAnchor, regionShape, canvasAnchor = 0, 1, 2

func init() {
	args := []op.Arg{
		{Name: "in_ids", Type: op.Ints, PerSample: true,
			Doc: "The sample of the only input that each region comes from. Without it, each input gives one region."},
		{Name: "output_size", Type: op.Ints, PerSample: true, Doc: "The canvas's (height, width). Inputs of one size need not give it."},
		{Name: "dtype", Type: op.DataType, Doc: "The output's type; the input's by default."},
	}
	checks := []func(op.Args) error{func(args op.Args) error {
		if args.Has("in_ids") && args.Inputs > 1 {
			return op.BadArg("in_ids", "needs one input, not %d", args.Inputs)
		}
		return nil
	}}
	for _, pair := range pastePairs {
		args = append(args, op.FrameArg(pair.name, op.Ints, nil, pair.doc),
			op.FrameArg(pair.name+"_rel", op.Floats, nil, "`"+pair.name+"`, as fractions of the "+pair.relativeTo+"'s size."))
		checks = append(checks, op.Exclusive(pair.name, pair.name+"_rel"))
	}
	op.Register(op.Schema{
		Name:    "multi_paste",
		Doc:     "Pastes regions of several images on a black canvas, later ones over earlier ones.",
		Example: "mosaic = fn.multi_paste(left, right, output_size=(320, 640), out_anchors=[[0, 0], [0, 320]])",
		Inputs:  []op.Input{{Name: "inputs", Repeated: true, Doc: "Images (HWC) or sequences (FHWC) of one type."}},
		Outputs: []string{"canvas"},
		Args:    args,
		New:     op.Checked(op.Func(multiPaste), checks...),
	})
}

// collage is the work of multi_paste on one batch.
type collage struct {
	inputs []*op.Batch
	ids    op.Values
	byID   bool
	// y is the dimension of the rows, which the columns and the channels follow.
	y        int
	pairs    [3]op.Values
	names    [3]string
	relative [3]bool
}

func (c *collage) regions(i int) int {
	if c.byID {
		return len(c.ids.At(i))
	}
	return len(c.inputs)
}

// source returns the batch and the sample that region k of canvas i comes from.
func (c *collage) source(i, k int) (*op.Batch, int) {
	if c.byID {
		return c.inputs[0], int(c.ids.At(i)[k])
	}
	return c.inputs[k], i
}

func (c *collage) canvases(ctx *op.Context) (tensor.Shapes, error) {
	sizes, err := ctx.Within("output_size", 0, math.MaxInt32)
	shapes := c.inputs[0].Shapes.Clone()
	if err != nil {
		return shapes, err
	}
	sized := ctx.Args.Has("output_size")
	return shapes, window.EachSample(ctx, shapes.Len(), func(i int) error {
		canvas := shapes.At(i)
		for k := range c.regions(i) {
			batch, sample := c.source(i, k)
			shape := batch.Shapes.At(sample)
			if k == 0 {
				copy(canvas, shape)
			}
			for d, extent := range shape {
				if extent != canvas[d] && (!sized || d < c.y || d > c.y+1) {
					return fmt.Errorf(`the sources have the shapes %v and %v: only height and width may differ, and only with "output_size"`, canvas, shape)
				}
			}
		}
		if size := sizes.At(i); len(size) == 2 {
			canvas[c.y], canvas[c.y+1] = int(size[0]), int(size[1])
		} else if sized {
			return op.BadArg("output_size", "must have 2 numbers, not %d", len(size))
		}
		return nil
	})
}

// paste plans region k of a frame of canvas i.
func (c *collage) paste(copier *cudaops.Copier, i, frame, k int, target, source cudaops.View) error {
	for axis := range 2 {
		dim, numbers := c.y+axis, [3]int{regionShape: -1}
		for n, values := range c.pairs {
			if c.names[n] == "" {
				continue
			}
			given := values.Frame(i, frame)
			if len(given) != 2*c.regions(i) {
				return op.BadArg(c.names[n], "has %d numbers for %d regions", len(given), c.regions(i))
			}
			switch number := given[2*k+axis]; {
			case !c.relative[n]:
				numbers[n] = int(number)
			case n == regionShape:
				numbers[n] = int(math.Ceil(float64(float32(number) * float32(source.Extents[dim]))))
			case n == sourceAnchor:
				numbers[n] = scaled(number, source.Extents[dim])
			default:
				numbers[n] = scaled(number, target.Extents[dim])
			}
		}
		from, extent, to := numbers[sourceAnchor], numbers[regionShape], numbers[canvasAnchor]
		room := min(source.Extents[dim]-from, target.Extents[dim]-to)
		if room < 0 || extent > room {
			return fmt.Errorf("region %d, of %d pixels from %d to %d in dimension %d, reaches outside its source of %d or the canvas of %d",
				k, max(extent, 0), from, to, dim, source.Extents[dim], target.Extents[dim])
		}
		if extent < 0 {
			extent = room
		}
		source, target = source.Narrow(dim, from, extent), target.Narrow(dim, to, extent)
	}
	copier.Copy(target, source)
	return nil
}

func newCollage(ctx *op.Context, layout string) (c *collage, err error) {
	c = &collage{inputs: ctx.Inputs, byID: ctx.Args.Has("in_ids"), y: len(layout) - len("HWC")}
	c.ids, err = ctx.Within("in_ids", 0, float64(ctx.Len()-1))
	for n, pair := range pastePairs {
		if c.names[n], _ = ctx.Args.OneOf(pair.name, pair.name+"_rel"); c.names[n] != "" && err == nil {
			most := float64(math.MaxInt32)
			if c.relative[n] = c.names[n] != pair.name; c.relative[n] {
				most = 1
			}
			c.pairs[n], err = ctx.Within(c.names[n], 0, most)
		}
	}
	return c, err
}

func multiPaste(ctx *op.Context) (*op.Batch, error) {
	_, alikeErr := sharedLayout(ctx.Inputs)
	layout, layoutErr := op.LayoutOf(ctx.Inputs[0], "HWC", "FHWC")
	if err := errors.Join(alikeErr, layoutErr); err != nil {
		return nil, err
	}
	c, err := newCollage(ctx, layout)
	if err != nil {
		return nil, err
	}
	shapes, err := c.canvases(ctx)
	if err != nil {
		return nil, err
	}
	canvas, err := formula.Compute(ctx, cudaops.Integer(ctx.Inputs[0].DType, 0), shapes, layout)
	if err != nil {
		return nil, err
	}
	frames, err := ctx.Frames(canvas)
	// Regions may overlap, so each layer of them is a launch.
	for k, more := 0, true; more && err == nil; k++ {
		more = false
		err = strided.Paint(ctx, canvas, func(copier *cudaops.Copier, i int, target cudaops.View) (err error) {
			if more = more || k+1 < c.regions(i); k >= c.regions(i) {
				return nil
			}
			source := strided.View(c.source(i, k))
			if frames[i] == 1 {
				return c.paste(copier, i, 0, k, target, source)
			}
			for frame := 0; frame < frames[i] && err == nil; frame++ {
				err = c.paste(copier, i, frame, k, target.Narrow(0, frame, 1), source.Narrow(0, frame, 1))
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return formula.Converted(ctx, canvas, ctx.Args.DTypeOr(canvas.DType))
}
