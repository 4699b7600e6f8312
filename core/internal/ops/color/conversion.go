package color

import (
	"fmt"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	op.Register(op.Schema{
		Name:    "color_space_conversion",
		Doc:     "Converts images between RGB, BGR, YCbCr and grey. YCbCr is that of ITU-R BT.601, with Y from 16 to 235.",
		Example: "grey = fn.color_space_conversion(images, image_type=types.RGB, output_type=types.GRAY)",
		Inputs:  []op.Input{{Name: "input", Doc: "Images, sequences or volumes of uint8, with the channels last."}},
		Outputs: []string{"converted"},
		Args: []op.Arg{
			{Name: "image_type", Type: op.ImageType, Required: true, Doc: "The input's colour space."},
			{Name: "output_type", Type: op.ImageType, Required: true, Doc: "The output's colour space."},
		},
		New: newConversion,
	})
}

// space relates a colour space to RGB. Grey is treated as three equal channels.
type space struct {
	channels       int
	fromRGB, toRGB matrix
}

var (
	luma     = [4]float64{0.299, 0.587, 0.114}
	reversed = matrix{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}
	toYCbCr  = matrix{{219.0 / 255, 0, 0, 16}, {0, 112 / 255.0 / 0.886, 0, 128}, {0, 0, 112 / 255.0 / 0.701, 128}}.
			after(matrix{luma, {-0.299, -0.587, 0.886}, {0.701, -0.587, -0.114}})
	spaces = map[int]space{
		op.RGB: {3, identity, identity}, op.BGR: {3, reversed, reversed},
		op.Gray: {1, matrix{luma, luma, luma}, matrix{{1}, {1}, {1}}}, op.YCbCr: {3, toYCbCr, toYCbCr.inverse()},
	}
)

func newConversion(args op.Args) (op.Operator, error) {
	for _, name := range []string{"image_type", "output_type"} {
		if args.Int(name) == op.AnyData {
			return nil, op.BadArg(name, "must be RGB, BGR, YCbCr or GRAY")
		}
	}
	from, to := spaces[args.Int("image_type")], spaces[args.Int("output_type")]
	weights := to.fromRGB.after(from.toRGB)
	convert := func(ctx *op.Context) (*op.Batch, error) {
		input := ctx.Inputs[0]
		if input.DType != tensor.Uint8 {
			return nil, fmt.Errorf("the input must be uint8, not %v", input.DType)
		}
		if err := requireChannels(ctx, input, from.channels); err != nil {
			return nil, err
		}
		converted := formula.Of(input)
		switch {
		case from == to:
		case to.channels == 1:
			converted = cudaops.Float(weights[0][3])
			for k := range from.channels {
				channel := formula.Component(input, k, from.channels).Convert(tensor.Float32)
				converted = converted.With(cudaops.Add, channel.With(cudaops.Multiply, cudaops.Float(weights[0][k])))
			}
		default:
			table, err := formula.NewTable(ctx, input, 1, cudaops.MatrixSize, func(_, _ int, to []float32) { weights.write(to) })
			if err != nil {
				return nil, err
			}
			converted = converted.Convert(tensor.Float32).Mix(table.Operand)
		}
		return formula.Result(ctx, converted.Convert(tensor.Uint8), formula.WithLast(input.Shapes, to.channels),
			layoutOf(input, "HWC", "FHWC"))
	}
	if to.channels < from.channels {
		return formula.Head(convert), nil
	}
	return formula.Link(convert), nil
}
