package masking

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/strided"
	"godali/core/internal/ops/window"
	"godali/core/internal/rng"
	"godali/core/tensor"
	"godali/cudaops"
	"godali/internal/device"
)

func init() {
	register := func(name, doc string, mix mixer) {
		op.Register(op.Schema{
			Name: name,
			Doc: doc + " The labels are mixed in the same proportion, into float32 vectors.\n\n" +
				"A sample and its partner must have one shape.",
			Example: "images, targets = fn." + name + "(images, labels, num_classes=1000, alpha=0.2)",
			Inputs: []op.Input{imagesInput, {Name: "labels", Place: op.OnHost,
				Doc: "A class number for each sample, or a vector of floats, such as another mix has given."}},
			Outputs: []string{"images", "labels"},
			Args: []op.Arg{
				{Name: "num_classes", Type: op.Int, Doc: "The length of the label vectors. Class numbers need it."},
				number("alpha", 1.0, "Each sample's weight is drawn from the distribution Beta(alpha, alpha)."),
				number("weight", nil, "The share that a sample keeps of itself, from 0 to 1, in place of a drawn one."),
				{Name: "indices", Type: op.Int, PerSample: true,
					Doc: "The index of each sample's partner in the batch. By default it is the sample before."},
				op.SeedArg,
			},
			New: op.Checked(mix, op.Exclusive("alpha", "weight")),
		})
	}
	register("mixup", "Blends each image with another of the batch.", mixup)
	register("cutmix", "Fills a random box of each image from another of the batch.", cutmix)
}

// pairing is a sample's part in a mix.
type pairing struct {
	partner int
	weight  float64
	random  rng.Stream
}

// mixer mixes the images, and corrects the weights to what it has done.
type mixer func(ctx *op.Context, pairs []pairing) (*op.Batch, error)

func (mix mixer) Run(ctx *op.Context) ([]*op.Batch, error) {
	pairs, err := pair(ctx)
	if err != nil {
		return nil, err
	}
	images, err := mix(ctx, pairs)
	if err != nil {
		return nil, err
	}
	labels, err := mixLabels(ctx, pairs)
	return []*op.Batch{images, labels}, err
}

func pair(ctx *op.Context) ([]pairing, error) {
	alpha, alphaErr := ctx.Within("alpha", rng.LeastShape, op.Largest)
	weight, weightErr := ctx.Within("weight", 0, 1)
	indices, indicesErr := ctx.Within("indices", 0, float64(max(ctx.Len()-1, 0)))
	if err := errors.Join(alphaErr, weightErr, indicesErr); err != nil {
		return nil, err
	}
	pairs, shapes := make([]pairing, ctx.Len()), ctx.Inputs[0].Shapes
	return pairs, window.EachSample(ctx, len(pairs), func(i int) error {
		p := &pairs[i]
		if p.partner, p.random = (i+len(pairs)-1)%len(pairs), ctx.Random(i); len(indices.At(i)) > 0 {
			p.partner = int(indices.Scalar(i))
		}
		if p.weight = p.random.Beta(alpha.Scalar(i), alpha.Scalar(i)); len(weight.At(i)) > 0 {
			p.weight = weight.Scalar(i)
		}
		if !slices.Equal(shapes.At(i), shapes.At(p.partner)) {
			return fmt.Errorf("the sample has the shape %v, but its partner %v", shapes.At(i), shapes.At(p.partner))
		}
		return nil
	})
}

func mixup(ctx *op.Context, pairs []pairing) (*op.Batch, error) {
	images, partners := ctx.Inputs[0], *ctx.Inputs[0]
	partners.Addrs = make([]uintptr, len(pairs))
	for i, p := range pairs {
		partners.Addrs[i] = images.Addrs[p.partner]
	}
	real := formula.Real(images.DType)
	share := func(batch *op.Batch, of func(int) float64) *cudaops.Expr {
		return formula.Of(batch).Convert(real).With(cudaops.Multiply, formula.Scalars(ctx, real, of))
	}
	blend := share(images, func(i int) float64 { return pairs[i].weight }).
		With(cudaops.Add, share(&partners, func(i int) float64 { return 1 - pairs[i].weight }))
	return formula.Result(ctx, blend.Convert(images.DType), images.Shapes, images.Layout)
}

func cutmix(ctx *op.Context, pairs []pairing) (*op.Batch, error) {
	images := ctx.Inputs[0]
	y, x, err := plane(images)
	if err != nil {
		return nil, err
	}
	output, err := strided.Clone(ctx, images)
	if err != nil {
		return nil, err
	}
	return output, strided.Paint(ctx, output, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		p := &pairs[i]
		side := func(extent int) (start, length int) {
			centre, half := p.random.IntN(extent), int(0.5*math.Sqrt(1-p.weight)*float64(extent))
			start = max(centre-half, 0)
			return start, min(centre+half, extent) - start
		}
		var box op.Region
		box.Y, box.Height = side(target.Extents[y])
		box.X, box.Width = side(target.Extents[x])
		p.weight = 1 - float64(box.Height*box.Width)/float64(max(target.Extents[y]*target.Extents[x], 1))
		copier.Copy(region(target, y, x, box), region(strided.View(images, p.partner), y, x, box))
		return nil
	})
}

func mixLabels(ctx *op.Context, pairs []pairing) (*op.Batch, error) {
	input, classes := ctx.Inputs[1], ctx.Args.Int("num_classes")
	labels, soft := op.Numbers(input), input.DType.IsFloat()
	if soft && !ctx.Args.Has("num_classes") {
		if classes = 1; len(pairs) > 0 {
			classes = len(labels.At(0))
		}
	}
	if classes < 1 {
		return nil, op.BadArg("num_classes", "must be given, and be 1 or more")
	}
	err := window.EachSample(ctx, len(pairs), func(i int) error {
		label := labels.At(i)
		if soft && len(label) != classes || !soft && (len(label) != 1 || label[0] < 0 || label[0] >= float64(classes)) {
			return fmt.Errorf("the label, which starts %v, must be one integer below %d or as many floats", label[:min(len(label), 4)], classes)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	output, err := ctx.NewBatch(tensor.CPU, tensor.Float32, tensor.UniformShapes(len(pairs), classes), "")
	if err != nil {
		return nil, err
	}
	for i, p := range pairs {
		mixed := device.Slice[float32](output.Addrs[i], classes)
		clear(mixed)
		add := func(label []float64, weight float64) {
			for class, value := range label {
				if !soft {
					class, value = int(value), 1
				}
				mixed[class] += float32(weight * value)
			}
		}
		add(labels.At(i), p.weight)
		add(labels.At(p.partner), 1-p.weight)
	}
	return output, nil
}
