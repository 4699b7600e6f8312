package warping

import (
	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
	"godali/cudaops"
)

const affineInputDoc = "Images or volumes with their channels last, or sequences of them."

var affineLayouts = []string{"HWC", "FHWC", "DHWC", "FDHWC"}

var affineArgs = []op.Arg{
	sizeArg,
	interpArg("interp_type", op.InterpLinear),
	{Name: "fill_value", Type: op.Float, Doc: "What lies outside the input. Without it, the border pixels repeat."},
	spatial.DTypeArg,
	{Name: "output_dtype", Type: op.DataType, Doc: "An older name of `dtype`."},
}

func init() {
	op.Register(op.Schema{
		Name:    "warp_affine",
		Doc:     "Applies an affine transform to images or volumes. The first pixel spans 0 to 1 on each axis.",
		Example: "images = fn.warp_affine(images, matrix=[1, 0.2, 0, 0, 1, 0], fill_value=0)",
		Inputs:  []op.Input{{Name: "data", Doc: affineInputDoc}, matrixInput("mtx")},
		Outputs: []string{"warped"},
		Args: append([]op.Arg{
			op.FrameArg("matrix", op.Floats, nil, "2 rows of 3 numbers that multiply (x, y, 1), or for volumes 3 rows of 4."),
			inverseMapArg,
		}, affineArgs...),
		New: op.Checked(op.Func(warpAffine), oneMatrix, interpolates("interp_type")),
	})
}

func affineSampling(ctx *op.Context, images spatial.Images) sampling {
	s := sampling{ctx.Args.Int("interp_type"), cudaops.Clamp, ctx.Values("fill_value").At(0), ctx.Args.DTypeOr(images.DType)}
	if len(s.fill) > 0 {
		s.border = cudaops.Constant
	}
	return s
}

func warpAffine(ctx *op.Context) (*op.Batch, error) {
	images, err := spatial.In(ctx.Inputs[0], affineLayouts...)
	if err != nil {
		return nil, err
	}
	axes, inverted := images.Axes, !ctx.Args.Bool("inverse_map")
	matrixOf, err := matrices(ctx, images, axes, axes+1)
	if err != nil {
		return nil, err
	}
	shapes, err := sized(ctx, images, nil)
	if err != nil {
		return nil, err
	}
	return affineSampling(ctx, images).warp(ctx, images, shapes, func(part spatial.Part, to *cudaops.Warping) error {
		numbers, err := matrixOf(part)
		if err != nil {
			return err
		}
		m := identity
		for row := range axes {
			copy(m[row][:axes], numbers[row*(axes+1):])
			m[row][3] = numbers[row*(axes+1)+axes]
		}
		if inverted {
			m, err = m.inverse()
		}
		to.Mapping, to.Matrix = cudaops.Affine, m.single()
		return err
	})
}
