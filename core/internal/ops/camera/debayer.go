package camera

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	position := op.FrameArg("blue_position", op.Ints, nil, "The row and column of blue in the 2 by 2 tile that starts at the "+
		"second row and column, as OpenCV counts. A sensor that starts with red is (0, 0), and one that starts with blue (1, 1).")
	position.Required = true
	op.Register(op.Schema{
		Name:    "experimental.debayer",
		Doc:     "Makes RGB images of the values of a sensor with a Bayer filter.",
		Example: "images = fn.experimental.debayer(raw, blue_position=(0, 0))",
		Inputs: []op.Input{{Name: "input",
			Doc: "UINT8 or UINT16 images or sequences, of even height and width, with one channel or no such dimension."}},
		Outputs: []string{"images"},
		Args: []op.Arg{position, {Name: "algorithm", Type: op.String, Default: "bilinear_ocv",
			Doc: `"bilinear_ocv" averages the nearest sensors, and "gray_ocv" makes grey of that. "edgeaware_ocv" and ` +
				`"default_npp" average green along edges, which they find in green and in red or blue. ` +
				`"vng_ocv" averages over the smoothest of eight directions.`}},
		New: op.Checked(op.Func(debayer), func(args op.Args) error {
			if _, known := methods[args.String("algorithm")]; !known {
				return op.BadArg("algorithm", "must be one of %q, not %q", slices.Sorted(maps.Keys(methods)), args.String("algorithm"))
			}
			return nil
		}),
	})
}

var methods = map[string]cudaops.DebayerMethod{
	"bilinear_ocv": cudaops.DebayerBilinear, "edgeaware_ocv": cudaops.DebayerEdgeAware, "vng_ocv": cudaops.DebayerGradients,
	"gray_ocv": cudaops.DebayerGray, "default_npp": cudaops.DebayerChroma,
}

func checkMosaic(shape []int) error {
	if shape[0]%2 != 0 || shape[1]%2 != 0 || len(shape) > 2 && shape[2] != 1 {
		return fmt.Errorf("an image must have an even height and width and one channel, but has the shape %v", shape)
	}
	return nil
}

func debayer(ctx *op.Context) (*op.Batch, error) {
	input, method := ctx.Inputs[0], methods[ctx.Args.String("algorithm")]
	layout, err := op.LayoutOf(input, "HW", "HWC", "FHW", "FHWC")
	if err != nil {
		return nil, err
	}
	if input.DType != tensor.Uint8 && input.DType != tensor.Uint16 {
		return nil, fmt.Errorf("the input must be uint8 or uint16, not %v", input.DType)
	}
	positions, err := ctx.Within("blue_position", 0, 1)
	if err != nil {
		return nil, err
	}
	frames, err := ctx.Frames(input)
	if err != nil {
		return nil, err
	}
	for i, count := range frames {
		if count > 0 && len(positions.Frame(i, 0)) != 2 {
			return nil, op.BadArg("blue_position", "must be a row and a column, not %v", positions.Frame(i, 0))
		}
	}
	if err := checkFrames(ctx, layout, checkMosaic); err != nil {
		return nil, err
	}
	layout = strings.TrimSuffix(layout, "C") + "C"
	shapes := input.Shapes.Map(len(layout), func(_ int, from, to []int) {
		copy(to, from)
		if to[len(to)-1] = 3; method == cudaops.DebayerGray {
			to[len(to)-1] = 1
		}
	})
	output, err := ctx.NewBatch(ctx.Device, input.DType, shapes, layout)
	if err != nil {
		return nil, err
	}
	var mosaics []cudaops.Mosaic
	eachFrame(input, output, layout, func(i, index int, frame cudaops.Frame) {
		blue := positions.Frame(i, index)
		mosaics = append(mosaics, cudaops.Mosaic{Frame: frame, BlueRow: 1 - int(blue[0]), BlueColumn: 1 - int(blue[1])})
	})
	return output, cudaops.Debayer(ctx.Queue(), mosaics, method, input.DType.Size())
}
