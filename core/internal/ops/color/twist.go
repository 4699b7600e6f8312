package color

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	hue := op.FrameArg("hue", op.Float, 0.0, "Turns the colours about the grey axis, in degrees.")
	saturation := op.FrameArg("saturation", op.Float, 1.0, "Multiplies the distance from the grey axis; 0 removes all colour.")
	// DALI takes the argument, and treats every image as RGB.
	imageType := op.Arg{Name: "image_type", Type: op.ImageType, Default: op.RGB, Tuning: true}
	register := func(name, doc, example string, args ...op.Arg) {
		op.Register(op.Schema{
			Name: name, Doc: doc + " It is a linear map of RGB, made in the YIQ colour space.",
			Example: "images = fn." + name + "(images, " + example + ")",
			Inputs:  []op.Input{{Name: "input", Doc: "RGB images, sequences or volumes, with the channels last."}},
			Outputs: []string{"adjusted"},
			Args:    args,
			New:     op.Checked(formula.Link(twist)),
		})
	}
	register("hue", "Changes the hue of images.", "hue=30", hue, dtypeArg, imageType)
	register("saturation", "Changes the saturation of images.", "saturation=0.5", saturation, dtypeArg, imageType)
	register("hsv", "Changes the hue, saturation and value of images.", "hue=30, saturation=1.3", hue, saturation,
		op.FrameArg("value", op.Float, 1.0, "Multiplies the values."),
		op.Arg{Name: "dtype", Type: op.DataType, Default: tensor.Uint8, Doc: "The output's type. Values are not rescaled."})
	register("color_twist", "Changes the hue, saturation, contrast and brightness of images.", "hue=30, contrast=1.3",
		hue, saturation, brightnessArgs[0],
		op.FrameArg("contrast", op.Float, 1.0, "Multiplies the distance from 128, or from 0.5 for floats."), dtypeArg, imageType)
}

var (
	toYIQ   = matrix{{0.299, 0.587, 0.114}, {0.596, -0.274, -0.321}, {0.211, -0.523, 0.311}}
	fromYIQ = toYIQ.inverse()
)

func twist(ctx *op.Context) (*op.Batch, error) {
	input := *ctx.Inputs[0]
	input.Layout = layoutOf(&input, "HWC", "FHWC")
	if err := requireChannels(ctx, &input, 3); err != nil {
		return nil, err
	}
	arg, err := optional(ctx, "hue", "saturation", "value", "brightness", "contrast")
	if err != nil {
		return nil, err
	}
	grey := 128.0
	if input.DType.IsFloat() {
		grey = 0.5
	}
	table, err := formula.NewTable(ctx, &input, 1, cudaops.MatrixSize, func(i, frame int, to []float32) {
		sin, cos := math.Sincos(arg(0, i, frame, 0) * math.Pi / 180)
		saturation, brightness, contrast := arg(1, i, frame, 1), arg(3, i, frame, 1), arg(4, i, frame, 1)
		turn := matrix{{1}, {0, saturation * cos, saturation * sin}, {0, -saturation * sin, saturation * cos}}
		gain, offset := arg(2, i, frame, 1)*brightness*contrast, (grey-grey*contrast)*brightness
		matrix{{gain, 0, 0, offset}, {0, gain, 0, offset}, {0, 0, gain, offset}}.after(fromYIQ).after(turn).after(toYIQ).write(to)
	})
	if err != nil {
		return nil, err
	}
	adjusted := formula.Of(&input).Convert(tensor.Float32).Mix(table.Operand).Convert(ctx.Args.DTypeOr(input.DType))
	return formula.Result(ctx, adjusted, input.Shapes, input.Layout)
}
