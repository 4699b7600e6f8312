package segmentation

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/internal/rng"
	"godali/core/tensor"
	"godali/internal/device"
)

func init() {
	op.Register(op.Schema{
		Name: "segmentation.random_object_bbox",
		Doc: "Draws a class that a mask has, then one of its objects, and gives the box around that. " +
			"An object is pixels of one label that are connected by their faces. Without one, the box is the whole mask.",
		Example: `start, end = fn.segmentation.random_object_bbox(masks, format="start_end", foreground_prob=0.4)`,
		Inputs:  []op.Input{{Name: "masks", Place: op.OnHost, Doc: "Integer labels, in 1 to 6 dimensions."}},
		Outputs: []string{"the box, as one or two outputs", "its class, if asked for"},
		Args: []op.Arg{
			{Name: "format", Type: op.String, Default: "anchor_shape",
				Doc: `"anchor_shape" and "start_end" give two outputs. "box" gives the start and the end in one.`},
			{Name: "foreground_prob", Type: op.Float, Default: 1, PerSample: true, Doc: "The chance that an object is drawn at all."},
			{Name: "background", Type: op.Int, Default: 0, PerSample: true,
				Doc: "The label that makes no objects. If it is not given and `classes` has 0, it is one below the least class."},
			{Name: "classes", Type: op.Ints, PerSample: true, Doc: "The labels to draw from. By default they are all but the background."},
			{Name: "class_weights", Type: op.Floats, PerSample: true,
				Doc: "The relative chance of each of `classes`, or else of the labels from 0 on, without the background."},
			{Name: "ignore_class", Type: op.Bool, Default: false, Doc: "Draws from all objects alike, without drawing a class first."},
			{Name: "threshold", Type: op.Ints, PerSample: true, Doc: "The least extent of a box, on each axis or on all."},
			{Name: "k_largest", Type: op.Int, Doc: "Draws from only this many boxes, those of the greatest volume."},
			{Name: "output_class", Type: op.Bool, Default: false, Doc: "Also gives the object's label, or the background's."},
			{Name: "cache_objects", Type: op.Bool, Tuning: true},
			op.SeedArg,
		},
		New: newObjectPicker,
	})
}

type objectPicker struct {
	format string
	// lengths has the length of each output in dimensions. The class has none.
	lengths []int
	largest int
}

func newObjectPicker(args op.Args) (op.Operator, error) {
	p := &objectPicker{format: args.String("format"), largest: math.MaxInt}
	if p.lengths = map[string][]int{"anchor_shape": {1, 1}, "start_end": {1, 1}, "box": {2}}[p.format]; p.lengths == nil {
		return nil, op.BadArg("format", `must be "anchor_shape", "start_end" or "box", not %q`, p.format)
	}
	if args.Bool("output_class") {
		p.lengths = append(p.lengths, 0)
	}
	if args.Has("k_largest") {
		if p.largest = args.Int("k_largest"); p.largest < 1 {
			return nil, op.BadArg("k_largest", "must be at least 1, not %d", p.largest)
		}
	}
	if args.Bool("ignore_class") && (args.Has("classes") || args.Has("class_weights") || args.Bool("output_class")) {
		return nil, op.BadArg("ignore_class", `cannot be used with "classes", "class_weights" or "output_class"`)
	}
	return p, nil
}

func (p *objectPicker) OutputCount() int { return len(p.lengths) }

// classes is the labels that one sample's object may have.
type classes struct {
	background float64
	// weights is nil if all labels are alike.
	weights map[float64]float64
}

func newClasses(args op.Args, background float64, labels, weights []float64) (classes, error) {
	c := classes{background: background}
	if !args.Has("classes") && !args.Has("class_weights") {
		return c, nil
	}
	if !args.Has("classes") {
		for label := 0.0; len(labels) < len(weights); label++ {
			if label != background {
				labels = append(labels, label)
			}
		}
	} else if !args.Has("class_weights") {
		weights = slices.Repeat([]float64{1}, len(labels))
	}
	if len(weights) != len(labels) {
		return c, op.BadArg("class_weights", "has %d numbers for %d classes", len(weights), len(labels))
	}
	if slices.Contains(labels, background) {
		if args.Has("background") {
			return c, op.BadArg("classes", "has the background's label %v", background)
		}
		c.background = slices.Min(labels) - 1
	}
	c.weights = map[float64]float64{}
	for k, label := range labels {
		c.weights[label] += weights[k]
	}
	return c, nil
}

// draw returns the objects of one class, or none if no class has both objects and a chance.
func (c classes) draw(random *rng.Stream, objects []object) []object {
	weights, total := map[float64]float64{}, 0.0
	for _, o := range objects {
		if c.weights == nil {
			weights[o.label] = 1
		} else if c.weights[o.label] > 0 {
			weights[o.label] = c.weights[o.label]
		}
	}
	labels := slices.Sorted(maps.Keys(weights))
	for _, label := range labels {
		total += weights[label]
	}
	left := total * random.Float64()
	for k, label := range labels {
		if left -= weights[label]; left < 0 || k == len(labels)-1 {
			return slices.DeleteFunc(objects, func(o object) bool { return o.label != label })
		}
	}
	return nil
}

func (o *object) volume(rank int) int {
	volume := 1
	for axis := range rank {
		volume *= int(o.end[axis] - o.start[axis])
	}
	return volume
}

func (o *object) smallerThan(least []float64, rank int) bool {
	for axis := 0; axis < rank && len(least) > 0; axis++ {
		if float64(o.end[axis]-o.start[axis]) < least[axis%len(least)] {
			return true
		}
	}
	return false
}

func (p *objectPicker) write(outputs []*op.Batch, i, rank int, o object) {
	for axis := 0; axis < rank && p.format == "anchor_shape"; axis++ {
		o.end[axis] -= o.start[axis]
	}
	numbers := slices.Concat(o.start[:rank], o.end[:rank], []int32{int32(o.label)})
	for _, output := range outputs {
		numbers = numbers[copy(device.Slice[int32](output.Addrs[i], output.Shapes.Volume(i)), numbers):]
	}
}

func (p *objectPicker) Run(ctx *op.Context) ([]*op.Batch, error) {
	masks, rank := ctx.Inputs[0], ctx.Inputs[0].Shapes.Rank()
	if masks.DType.IsFloat() || ctx.Len() > 0 && (rank < 1 || rank > maxDimensions) {
		return nil, fmt.Errorf("the masks must be integers in 1 to %d dimensions, not %v in %d", maxDimensions, masks.DType, rank)
	}
	chances, err := ctx.Within("foreground_prob", 0, 1)
	if err != nil {
		return nil, err
	}
	weights, err := ctx.Within("class_weights", 0, op.Largest)
	if err != nil {
		return nil, err
	}
	outputs := make([]*op.Batch, len(p.lengths))
	for k, length := range p.lengths {
		shapes := tensor.UniformShapes(ctx.Len(), []int{length * rank}[:min(length, 1)]...)
		if outputs[k], err = ctx.NewBatch(tensor.CPU, tensor.Int32, shapes, ""); err != nil {
			return nil, err
		}
	}
	backgrounds, labels, thresholds := ctx.Values("background"), ctx.Values("classes"), ctx.Values("threshold")
	return outputs, window.InParallel(ctx, 1, func(i int) error {
		allowed, err := newClasses(ctx.Args, backgrounds.Scalar(i), labels.At(i), weights.At(i))
		random, least := ctx.Random(i), thresholds.At(i)
		switch {
		case err != nil:
			return err
		case len(least) > 1 && len(least) != rank:
			return op.BadArg("threshold", "has %d extents for %d dimensions", len(least), rank)
		case masks.Shapes.Volume(i) > math.MaxInt32:
			return fmt.Errorf("the mask of shape %v has 2^31 pixels or more", masks.Shapes.At(i))
		}
		var objects []object
		if random.Float64() < chances.Scalar(i) {
			objects = findObjects(masks, i, scanners[masks.DType], allowed.background)
			objects = slices.DeleteFunc(objects, func(o object) bool { return o.smallerThan(least, rank) })
		}
		if !ctx.Args.Bool("ignore_class") {
			objects = allowed.draw(&random, objects)
		}
		if len(objects) > p.largest {
			slices.SortStableFunc(objects, func(a, b object) int { return cmp.Compare(b.volume(rank), a.volume(rank)) })
			objects = objects[:p.largest]
		}
		chosen := object{label: allowed.background}
		for axis, extent := range masks.Shapes.At(i) {
			chosen.end[axis] = int32(extent)
		}
		if len(objects) > 0 {
			chosen = objects[random.IntN(len(objects))]
		}
		p.write(outputs, i, rank, chosen)
		return nil
	})
}
