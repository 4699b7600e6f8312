package warping

import (
	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
	"godali/cudaops"
)

func init() {
	spatial.RegisterTwice(op.Schema{
		Name:    "warp_perspective",
		Doc:     "Applies a perspective transform to images.",
		Example: "images = fn.warp_perspective(images, matrix=[1, 0, 0, 0, 1, 0, 0.001, 0, 1])",
		Inputs:  []op.Input{spatial.ImagesInput, matrixInput("matrix_input")},
		Outputs: []string{"warped"},
		Args: []op.Arg{
			op.FrameArg("matrix", op.Floats, nil, "3 rows of 3 numbers that multiply (x, y, 1). The last result divides the others."),
			inverseMapArg, sizeArg, originArg, interpArg("interp_type", op.InterpLinear), spatial.BorderModeArg("`fill_value`"),
			{Name: "fill_value", Type: op.Floats, Doc: "One value, or one for each of up to 4 channels; 0 by default."},
		},
		New: op.Checked(op.Func(warpPerspective), oneMatrix, interpolates("interp_type"),
			spatial.Choice("pixel_origin", origins), spatial.Choice("border_mode", spatial.BorderModes)),
	})
}

// homography turns the user's 3 by 3 numbers into the primitive's matrix.
func homography(numbers []float64, inverted bool, origin float64) (m matrix, err error) {
	for row := range m {
		copy(m[row][:3], numbers[3*row:])
	}
	if inverted {
		m, err = m.inverse()
	}
	for row := range m {
		m[row][2], m[row][3] = 0, m[row][2]-origin*(m[row][0]+m[row][1])
	}
	for column, divisor := range m[2] {
		m[0][column] += origin * divisor
		m[1][column] += origin * divisor
	}
	return m, err
}

func warpPerspective(ctx *op.Context) (*op.Batch, error) {
	images, err := spatial.In(ctx.Inputs[0], spatial.ImageLayouts...)
	if err != nil {
		return nil, err
	}
	matrixOf, err := matrices(ctx, images, 3, 3)
	if err != nil {
		return nil, err
	}
	shapes, err := sized(ctx, images, nil)
	if err != nil {
		return nil, err
	}
	s := sampling{ctx.Args.Int("interp_type"), spatial.BorderModes[ctx.Args.String("border_mode")], ctx.Args.Floats("fill_value"), images.DType}
	inverted, origin := !ctx.Args.Bool("inverse_map"), origins[ctx.Args.String("pixel_origin")]
	return s.warp(ctx, images, shapes, func(part spatial.Part, to *cudaops.Warping) error {
		channels := images.Planes(part.Sample) / images.Frames(part.Sample) * part.Source.Channels
		if len(s.fill) > 1 && (len(s.fill) != channels || channels > cudaops.WarpFills) {
			return op.BadArg("fill_value", "has %d values for %d channels, but must have 1, or one for each of up to %d",
				len(s.fill), channels, cudaops.WarpFills)
		}
		numbers, err := matrixOf(part)
		if err != nil {
			return err
		}
		m, err := homography(numbers, inverted, origin)
		to.Mapping, to.Matrix = cudaops.Perspective, m.single()
		return err
	})
}
