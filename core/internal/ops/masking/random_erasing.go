package masking

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/strided"
	"godali/core/internal/rng"
	"godali/cudaops"
)

func init() {
	op.Register(op.Schema{
		Name: "random_erasing",
		Doc: "Hides a random box of some images, drawn as torchvision's RandomErasing draws it. " +
			"All frames of a sequence lose the same box.",
		Example: "images = fn.random_erasing(images, probability=0.25, noise=True)",
		Inputs:  []op.Input{imagesInput},
		Outputs: []string{"erased"},
		Args: []op.Arg{
			number("probability", 0.5, "The chance that a sample gets a box."),
			{Name: "scale", Type: op.Floats, Default: []float64{0.02, 0.33}, Doc: "The range of the box's area, as a fraction of the image's."},
			{Name: "ratio", Type: op.Floats, Default: []float64{0.3, 3.3}, Doc: "The range of the box's height over its width."},
			{Name: "fill_value", Type: op.Floats, Default: 0.0, PerSample: true, Doc: "A number for each channel, or one for all."},
			{Name: "noise", Type: op.Bool, Default: false, Doc: "Fills with standard normal noise, which suits normalised images."},
			op.SeedArg,
		},
		New: op.Checked(op.Func(randomErasing), checkRange("scale", 0, 1), checkRange("ratio", 1e-9, 1e9), func(args op.Args) error {
			if args.Bool("noise") && args.Has("fill_value") {
				return op.BadArg("fill_value", `cannot be given together with "noise"`)
			}
			return nil
		}),
	})
}

func checkRange(name string, least, most float64) func(op.Args) error {
	return func(args op.Args) error {
		if ends := args.Floats(name); len(ends) != 2 || !(least <= ends[0] && ends[0] <= ends[1] && ends[1] <= most) {
			return op.BadArg(name, "must be a range (low, high) within %g and %g", least, most)
		}
		return nil
	}
}

// drawBox returns an empty region if no attempt fits.
func drawBox(random *rng.Stream, height, width int, scale, ratio []float64) op.Region {
	const attempts = 10
	for range attempts {
		area := float64(height) * float64(width) * (scale[0] + (scale[1]-scale[0])*random.Float64())
		aspect := ratio[0] * math.Pow(ratio[1]/ratio[0], random.Float64())
		h, w := int(math.Round(math.Sqrt(area*aspect))), int(math.Round(math.Sqrt(area/aspect)))
		if h < height && w < width {
			return op.Region{Y: random.IntN(height - h + 1), X: random.IntN(width - w + 1), Height: h, Width: w}
		}
	}
	return op.Region{}
}

func randomErasing(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	y, x, err := plane(input)
	if err != nil {
		return nil, err
	}
	chance, err := ctx.Within("probability", 0, 1)
	if err != nil {
		return nil, err
	}
	boxes, patches := make([]op.Region, ctx.Len()), input.Shapes.Clone()
	for i := range boxes {
		random, shape := ctx.Random(i), patches.At(i)
		random.Uint64() // the key of the noise
		if random.Float64() < chance.Scalar(i) {
			boxes[i] = drawBox(&random, shape[y], shape[x], ctx.Args.Floats("scale"), ctx.Args.Floats("ratio"))
		}
		shape[y], shape[x] = boxes[i].Height, boxes[i].Width
	}
	var noise *op.Batch
	if ctx.Args.Bool("noise") {
		if noise, err = formula.Compute(ctx, cudaops.Index(patches).Normal(formula.Keys(ctx)).Convert(input.DType), patches, ""); err != nil {
			return nil, err
		}
	}
	output, err := strided.Clone(ctx, input)
	if err != nil {
		return nil, err
	}
	filler := strided.NewFiller(ctx, "fill_value", input.DType, imageLayout(input))
	return output, strided.Paint(ctx, output, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		fill, err := filler.For(i, target)
		if target = region(target, y, x, boxes[i]); noise != nil {
			copier.Copy(target, strided.View(noise, i))
		} else if err == nil {
			copier.Fill(target, fill)
		}
		return err
	})
}

func region(view cudaops.View, y, x int, box op.Region) cudaops.View {
	return view.Narrow(y, box.Y, box.Height).Narrow(x, box.X, box.Width)
}
