package warping

import (
	"fmt"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/spatial"
	"godali/core/tensor"
	"godali/cudaops"
)

// origins has the distance from a pixel's corner to the point that its index names.
var origins = map[string]float64{"corner": 0, "center": 0.5}

var originArg = op.Arg{Name: "pixel_origin", Type: op.String, Default: "corner",
	Doc: "Whether (0, 0) is the first pixel's `corner`, or its `center` as in OpenCV."}

func init() {
	const mapDoc = " coordinate that each output pixel comes from, with the shape (height, width). A layout that starts with F gives each frame its own."
	op.Register(op.Schema{
		Name:    "experimental.remap",
		Doc:     "Takes each pixel from the place that two maps give. The output has their size, and what lies outside the input is 0.",
		Example: `images = fn.experimental.remap(images, map_x, map_y, pixel_origin="center")`,
		Inputs:  []op.Input{{Name: "input", Doc: channelsLastDoc}, {Name: "mapx", Doc: "The x" + mapDoc}, {Name: "mapy", Doc: "The y" + mapDoc}},
		Outputs: []string{"remapped"},
		Args:    []op.Arg{interpArg("interp", op.InterpLinear), originArg},
		New:     op.Checked(op.Func(remap), interpolates("interp"), spatial.Choice("pixel_origin", origins)),
	})
}

func remap(ctx *op.Context) (*op.Batch, error) {
	images, err := spatial.In(ctx.Inputs[0], "HWC", "FHWC")
	if err != nil {
		return nil, err
	}
	var maps [2]spatial.Parameter
	for n, name := range []string{"mapx", "mapy"} {
		coordinates, err := formula.Converted(ctx, ctx.Inputs[1+n], tensor.Float32)
		if err != nil {
			return nil, err
		}
		if maps[n], err = images.Parameter(name, coordinates); err != nil {
			return nil, err
		}
	}
	shapes, err := images.Resized(ctx, func(i int, size []int) error {
		shape := maps[0].Shape(i)
		if !slices.Equal(shape, maps[1].Shape(i)) || len(shape) != 2 && (len(shape) != 3 || shape[2] != 1) {
			return fmt.Errorf(`inputs "mapx" and "mapy" must have one shape of (height, width), not %v and %v`, shape, maps[1].Shape(i))
		}
		copy(size, shape)
		return nil
	})
	if err != nil {
		return nil, err
	}
	origin := float32(origins[ctx.Args.String("pixel_origin")])
	s := sampling{interp: ctx.Args.Int("interp"), border: cudaops.Constant, dtype: images.DType}
	return s.warp(ctx, images, shapes, func(part spatial.Part, to *cudaops.Warping) error {
		to.Mapping, to.Matrix[0][0] = cudaops.Maps, origin
		to.MapX, to.MapY = maps[0].Addr(part.Sample, part.Frame), maps[1].Addr(part.Sample, part.Frame)
		return nil
	})
}
