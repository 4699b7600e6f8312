package boxes

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	labels := labelsInput
	labels.Optional, labels.Doc = false, "A label for each box. 0 stands for the background."
	op.Register(op.Schema{
		Name: "box_encoder",
		Doc: "Makes the targets of an SSD detector. Each box goes to the anchor that it overlaps most, and each other " +
			"anchor takes the box that overlaps it most, if that exceeds `criteria`. " +
			"The result has a row for each anchor: the centre, width and height of its box, or else its own with the label 0.",
		Example: "boxes, labels = fn.box_encoder(boxes, labels, anchors=[0, 0, 0.5, 1, 0.5, 0, 1, 1])",
		Inputs:  []op.Input{{Name: "boxes", Place: op.OnHost, Doc: "The left, top, right and bottom of each box."}, labels},
		Outputs: []string{"boxes", "labels"},
		Args: []op.Arg{
			{Name: "anchors", Type: op.Floats, Required: true, Doc: "The left, top, right and bottom of each anchor, in one list."},
			{Name: "criteria", Type: op.Float, Default: 0.5, Doc: "The intersection over union that a match must exceed."},
			{Name: "offset", Type: op.Bool, Default: false, Doc: "Gives each box relative to its anchor: the centre's shift in " +
				"anchor sizes, and the logarithms of the ratios of the sizes. An anchor without a box gets zeros."},
			{Name: "means", Type: op.Floats, Default: []float64{0, 0, 0, 0}, Doc: "Subtracted from the four offsets."},
			{Name: "stds", Type: op.Floats, Default: []float64{1, 1, 1, 1}, Doc: "Divides the four offsets, after `means`."},
			{Name: "scale", Type: op.Float, Default: 1, Doc: "Multiplies boxes and anchors before offsets are taken, which changes only their rounding."},
		},
		New: newEncoder,
	})
}

type encoder struct {
	tree  anchorTree
	count int
	// centered is each anchor's centre and size.
	centered        []float32
	criteria, scale float32
	offsets         bool
	means, stds     []float64
	matchers        sync.Pool
}

var cornersFormat = plainFormat(2, false)

func centerAndSize(b box) [4]float32 {
	return [4]float32{(b.low[0] + b.high[0]) / 2, (b.low[1] + b.high[1]) / 2, b.high[0] - b.low[0], b.high[1] - b.low[1]}
}

func newEncoder(args op.Args) (op.Operator, error) {
	numbers := args.Floats("anchors")
	e := &encoder{count: len(numbers) / 4, criteria: float32(args.Float("criteria")), scale: float32(args.Float("scale")),
		offsets: args.Bool("offset"), means: args.Floats("means"), stds: args.Floats("stds")}
	for _, name := range []string{"anchors", "means", "stds"} {
		if slices.ContainsFunc(args.Floats(name), notFinite) {
			return nil, op.BadArg(name, "must be finite")
		}
	}
	switch {
	case len(numbers) == 0 || len(numbers)%4 != 0:
		return nil, op.BadArg("anchors", "must have 4 numbers for each anchor, but has %d", len(numbers))
	case !(e.criteria >= 0 && e.criteria <= 1):
		return nil, op.BadArg("criteria", "must be from 0 to 1, not %v", e.criteria)
	case !(e.scale > 0 && e.scale <= op.Largest):
		return nil, op.BadArg("scale", "must be positive and finite, not %v", e.scale)
	case len(e.means) != 4:
		return nil, op.BadArg("means", "must have 4 numbers, not %d", len(e.means))
	case len(e.stds) != 4 || slices.Contains(e.stds, 0):
		return nil, op.BadArg("stds", "must have 4 numbers other than 0")
	}
	anchors := make([]anchor, e.count)
	for index := range anchors {
		b := cornersFormat.read(numbers[4*index:])
		centered := centerAndSize(b)
		if min(centered[2], centered[3]) < 0 {
			return nil, op.BadArg("anchors", "has %v, which is not a left, top, right and bottom", numbers[4*index:][:4])
		}
		anchors[index], e.centered = newAnchor(b, index), append(e.centered, centered[:]...)
	}
	e.tree = newAnchorTree(anchors)
	e.matchers.New = func() any { return &matcher{claims: make([]match, e.count)} }
	return e, nil
}

// matcher is the working memory for one sample.
type matcher struct {
	search anchorSearch
	// claims has, for each anchor, its best box so far. Only those listed in claimed are not zero.
	claims  []match
	claimed []int32
}

// claim lets a later box win a tie.
func (m *matcher) claim(anchor match, box int) {
	held := &m.claims[anchor.index]
	if held.overlap == 0 {
		m.claimed = append(m.claimed, anchor.index)
	}
	if anchor.overlap >= held.overlap {
		*held = match{int32(box), anchor.overlap}
	}
}

func (m *matcher) assign(e *encoder, boxes []box) {
	for _, index := range m.claimed {
		m.claims[index] = match{}
	}
	m.claimed = m.claimed[:0]
	for k, b := range boxes {
		m.search = anchorSearch{newAnchor(b, k), e.criteria, m.search.above[:0], match{index: int32(e.count - 1)}}
		m.search.visit(&e.tree)
		for _, anchor := range m.search.above {
			m.claim(anchor, k)
		}
		const beyondAnyOverlap = 2
		m.claim(match{m.search.best.index, beyondAnyOverlap}, k)
	}
}

func (e *encoder) encode(to []float32, b box, anchor []float32) {
	own := centerAndSize(b)
	if !e.offsets {
		copy(to, own[:])
		return
	}
	for axis := range 2 {
		size := anchor[2+axis] * e.scale
		shift := (float32(own[axis]*e.scale) - float32(anchor[axis]*e.scale)) / size
		growth := math.Log(float64(own[2+axis] * e.scale / size))
		to[axis] = float32((float64(shift) - e.means[axis]) / e.stds[axis])
		to[2+axis] = float32((growth - e.means[2+axis]) / e.stds[2+axis])
	}
}

func (e *encoder) Run(ctx *op.Context) ([]*op.Batch, error) {
	samples, err := readBoxes(ctx, cornersFormat)
	if err != nil {
		return nil, err
	}
	given, size := ctx.Inputs[1], ctx.Inputs[1].DType.Size()
	for i, boxes := range samples {
		if given.Shapes.Volume(i) != len(boxes) {
			return nil, fmt.Errorf("each box must have one label, but the labels have the shape %v", given.Shapes.At(i))
		}
	}
	encoded, err := ctx.NewBatch(tensor.CPU, tensor.Float32, tensor.UniformShapes(ctx.Len(), e.count, 4), "")
	if err != nil {
		return nil, err
	}
	labels, err := ctx.NewBatch(tensor.CPU, given.DType, tensor.UniformShapes(ctx.Len(), e.count), "")
	if err != nil {
		return nil, err
	}
	const anchorsPerTask = 1 << 17
	ctx.Parallel(ctx.Len(), max(anchorsPerTask/e.count, 1), func(from, to int) {
		m := e.matchers.Get().(*matcher)
		defer e.matchers.Put(m)
		for i := from; i < to; i++ {
			rows, ownLabels, anchorLabels := floats(encoded, i), given.Bytes(i), labels.Bytes(i)
			if clear(anchorLabels); e.offsets {
				clear(rows)
			} else {
				copy(rows, e.centered)
			}
			m.assign(e, samples[i])
			for _, index := range m.claimed {
				anchor, k := int(index), int(m.claims[index].index)
				e.encode(rows[4*anchor:], samples[i][k], e.centered[4*anchor:])
				copy(anchorLabels[anchor*size:], ownLabels[k*size:][:size])
			}
		}
	})
	return []*op.Batch{encoded, labels}, nil
}
