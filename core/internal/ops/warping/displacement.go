package warping

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
	"godali/cudaops"
)

// displacement prepares a batch, and returns what describes the effect on sample i.
type displacement func(ctx *op.Context, images spatial.Images) (func(i int, to *cudaops.Warping), error)

func init() {
	register := func(name, doc, arguments string, effect displacement, args ...op.Arg) {
		op.Register(op.Schema{
			Name: name, Doc: doc, Example: "images = fn." + name + "(images, " + arguments + ")",
			Inputs:  []op.Input{{Name: "input", Doc: channelsLastDoc}},
			Outputs: []string{"displaced"},
			Args: append(args,
				op.Arg{Name: "mask", Type: op.Int, Default: 1, PerSample: true, Doc: "0 leaves the sample as it is."},
				op.Arg{Name: "fill_value", Type: op.Float, Default: 0.0, Doc: "What lies outside the input."},
				interpArg("interp_type", op.InterpNearest)),
			New: op.Checked(op.Func(effect.run), interpolates("interp_type")),
		})
	}
	register("sphere", "Magnifies the middle of images, as if they lay on a ball.", "mask=fn.random.coin_flip()", sphere)
	register("jitter", "Takes each pixel from a random place nearby, within the image.", "nDegree=4", jitter, op.SeedArg,
		op.Arg{Name: "nDegree", Type: op.Int, Default: 2, Doc: "The number of possible steps along each axis, from `-(nDegree // 2)` up."})
	var waves []op.Arg
	for _, axis := range []string{"x", "y"} {
		waves = append(waves,
			op.Arg{Name: "ampl_" + axis, Type: op.Float, Default: 10.0, Doc: "The most that pixels move along " + axis + "."},
			op.Arg{Name: "freq_" + axis, Type: op.Float, Default: 2 * math.Pi / 128, Doc: "That wave's frequency, in radians a pixel."},
			op.Arg{Name: "phase_" + axis, Type: op.Float, Default: 0.0, Doc: "That wave's phase, in radians."})
	}
	register("water", "Ripples images: rows move along x by a sine of y, and columns along y by a cosine of x.", "ampl_x=4, ampl_y=4", water, waves...)
}

const channelsLastDoc = "Images with their channels last, or sequences of them."

func (effect displacement) run(ctx *op.Context) (*op.Batch, error) {
	images, err := spatial.In(ctx.Inputs[0], "HWC", "FHWC")
	if err != nil {
		return nil, err
	}
	describe, err := effect(ctx, images)
	if err != nil {
		return nil, err
	}
	masks := ctx.Values("mask")
	s := sampling{ctx.Args.Int("interp_type"), cudaops.Constant, ctx.Values("fill_value").At(0), images.DType}
	return s.warp(ctx, images, images.Shapes, func(part spatial.Part, to *cudaops.Warping) error {
		if masks.Scalar(part.Sample) == 0 {
			to.Mapping, to.Matrix, to.Taps = cudaops.Affine, identity.single(), 1
			return nil
		}
		describe(part.Sample, to)
		to.Key += uint64(part.Frame)
		return nil
	})
}

func sphere(*op.Context, spatial.Images) (func(int, *cudaops.Warping), error) {
	return func(_ int, to *cudaops.Warping) { to.Mapping = cudaops.Sphere }, nil
}

func jitter(ctx *op.Context, _ spatial.Images) (func(int, *cudaops.Warping), error) {
	steps, err := ctx.Within("nDegree", 1, 1<<20)
	return func(i int, to *cudaops.Warping) {
		random := ctx.Random(i)
		to.Mapping, to.Matrix[0][0], to.Key = cudaops.Jitter, float32(steps.Scalar(i)), random.Uint64()
	}, err
}

func water(ctx *op.Context, images spatial.Images) (func(int, *cudaops.Warping), error) {
	var maps [2]uintptr
	for axis, name := range []string{"x", "y"} {
		args, err := ctx.Finite("ampl_"+name, "freq_"+name, "phase_"+name)
		if err != nil {
			return nil, err
		}
		longest := 0
		for i := range images.Len() {
			if images.Shapes.Volume(i) > 0 {
				longest = max(longest, images.Size(i)[axis])
			}
		}
		amplitude, frequency, phase := float32(args[0].Scalar(0)), float32(args[1].Scalar(0)), float32(args[2].Scalar(0))
		wave, curve := make([]float32, longest), [2]func(float64) float64{math.Sin, math.Cos}[axis]
		for n := range wave {
			wave[n] = amplitude * float32(curve(float64(float32(frequency*float32(n))+phase)))
		}
		if maps[axis], err = cudaops.StageFloats(ctx.Queue(), wave); err != nil {
			return nil, err
		}
	}
	return func(_ int, to *cudaops.Warping) { to.Mapping, to.MapX, to.MapY = cudaops.Waves, maps[0], maps[1] }, nil
}
