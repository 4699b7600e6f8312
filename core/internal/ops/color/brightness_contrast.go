package color

import (
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

var brightnessArgs = []op.Arg{
	op.FrameArg("brightness", op.Float, 1.0, "Multiplies the values."),
	op.FrameArg("brightness_shift", op.Float, 0.0, "Is added, as a fraction of the output type's white: 255 for uint8, 1 for floats."),
}

var contrastArgs = []op.Arg{
	op.FrameArg("contrast", op.Float, 1.0, "Multiplies the distance from `contrast_center`; 0 gives an even grey."),
	op.FrameArg("contrast_center", op.Float, nil, "The value that contrast leaves alone: by default 128 for uint8, "+
		"half the range of another integer type, and 0.5 for floats."),
}

func init() {
	register := func(name, doc, example string, args ...[]op.Arg) {
		op.Register(op.Schema{
			Name: name, Doc: doc, Example: "images = fn." + name + "(images, " + example + ")",
			Inputs:  []op.Input{{Name: "input", Doc: "Images, sequences or volumes."}},
			Outputs: []string{"adjusted"},
			Args:    append(slices.Concat(args...), dtypeArg),
			New:     op.Checked(formula.Link(brightnessContrast)),
		})
	}
	register("brightness", "Scales and shifts the values of images.", "brightness=1.2", brightnessArgs)
	register("contrast", "Moves the values of images away from a grey, or towards it.", "contrast=1.5", contrastArgs)
	register("brightness_contrast", "Changes the contrast of images, and then their brightness.",
		"brightness=1.2, contrast=1.5", brightnessArgs, contrastArgs)
}

func brightnessContrast(ctx *op.Context) (*op.Batch, error) {
	input := *ctx.Inputs[0]
	input.Layout = layoutOf(&input, "HWC", "FHWC")
	arg, err := optional(ctx, "brightness", "brightness_shift", "contrast", "contrast_center")
	if err != nil {
		return nil, err
	}
	dtype := ctx.Args.DTypeOr(input.DType)
	white, grey := fullRange(dtype), halfRange(input.DType)
	table, err := formula.NewTable(ctx, &input, 1, 2, func(i, frame int, to []float32) {
		brightness, shift := arg(0, i, frame, 1), arg(1, i, frame, 0)
		contrast, center := arg(2, i, frame, 1), arg(3, i, frame, grey)
		to[0], to[1] = float32(brightness*contrast), float32(shift*white+brightness*(center-contrast*center))
	})
	if err != nil {
		return nil, err
	}
	adjusted := formula.Of(&input).Convert(tensor.Float32).With(cudaops.Multiply, table.Column(0)).With(cudaops.Add, table.Column(1))
	return formula.Result(ctx, adjusted.Convert(dtype), input.Shapes, input.Layout)
}
