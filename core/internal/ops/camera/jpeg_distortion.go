package camera

import (
	"fmt"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	op.Register(op.Schema{
		Name:    "jpeg_compression_distortion",
		Doc:     "Gives the pixels that images have once libjpeg has saved them, with 4:2:0 sampling, and loaded them again.",
		Example: "images = fn.jpeg_compression_distortion(images, quality=fn.random.choice([10, 30, 70]))",
		Inputs:  []op.Input{{Name: "input", Doc: "UINT8 RGB images or sequences, with the channels last."}},
		Outputs: []string{"distorted"},
		Args: []op.Arg{{Name: "quality", Type: op.Int, Default: 50, PerSample: true,
			Doc: "From 1, the worst, to 100. Values beyond count as those limits."}},
		New: op.Checked(op.Func(distort)),
	})
}

// standardSteps is tables K.1 and K.2 of ITU-T T.81, which quality 50 stands for.
var standardSteps = [2][64]int{{
	16, 11, 10, 16, 24, 40, 51, 61, 12, 12, 14, 19, 26, 58, 60, 55,
	14, 13, 16, 24, 40, 57, 69, 56, 14, 17, 22, 29, 51, 87, 80, 62,
	18, 22, 37, 56, 68, 109, 103, 77, 24, 35, 55, 64, 81, 104, 113, 92,
	49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99,
}, {
	17, 18, 24, 47, 99, 99, 99, 99, 18, 21, 26, 66, 99, 99, 99, 99,
	24, 26, 56, 99, 99, 99, 99, 99, 47, 66, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99,
}}

// stepsOf has the quantisers of each quality.
var stepsOf = func() (all [101][2][64]uint8) {
	for quality := 1; quality < len(all); quality++ {
		percent := 200 - 2*quality
		if quality < 50 {
			percent = 5000 / quality
		}
		for table := range standardSteps {
			for k, step := range standardSteps[table] {
				all[quality][table][k] = uint8(min(max((step*percent+50)/100, 1), 255))
			}
		}
	}
	return all
}()

func distort(ctx *op.Context) (*op.Batch, error) {
	input, qualities := ctx.Inputs[0], ctx.Values("quality")
	layout, err := op.LayoutOf(input, "HWC", "FHWC")
	if err != nil {
		return nil, err
	}
	err = checkFrames(ctx, layout, func(shape []int) error {
		if input.DType != tensor.Uint8 || shape[2] != 3 {
			return fmt.Errorf("an image must have 3 channels of uint8, not %d of %v", shape[2], input.DType)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	output, err := ctx.NewBatch(ctx.Device, tensor.Uint8, input.Shapes, layout)
	if err != nil {
		return nil, err
	}
	var frames []cudaops.Recompression
	eachFrame(input, output, layout, func(i, _ int, frame cudaops.Frame) {
		frames = append(frames, cudaops.Recompression{Frame: frame, Steps: &stepsOf[int(min(max(qualities.Scalar(i), 1), 100))]})
	})
	return output, cudaops.Recompress(ctx.Queue(), frames)
}
