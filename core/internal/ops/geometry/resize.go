package geometry

import (
	"slices"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
)

// resizeLayouts lists first, for each rank, the layout assumed for an input that has none.
var resizeLayouts = []string{"HWC", "CHW", "FHWC", "FCHW", "CFHW", "DHWC", "CDHW", "FDHWC", "FCDHW", "CFDHW"}

var resizeInput = op.Input{Name: "input",
	Doc: "Images, sequences or volumes of uint8, int16, uint16 or float, with the channels first or last."}

func init() {
	op.Register(op.Schema{
		Name: "resize",
		Doc: "Resizes images, sequences or volumes, or a region of them.\n\n" +
			"Give the size in exactly one way: `size`; any of `resize_x`, `resize_y` and `resize_z`; " +
			"`resize_shorter`; or `resize_longer`. A negative size flips its dimension. " +
			"Beyond its edges a sample repeats its edge pixels.",
		Example: "images = fn.resize(images, resize_shorter=256)",
		Inputs:  []op.Input{resizeInput},
		Outputs: []string{"resized"},
		Args: slices.Concat(sizeArgs, filterArgs, []op.Arg{
			{Name: "save_attrs", Type: op.Bool, Default: false,
				Doc: "Adds a second output: the spatial extents of each input sample, as int32."},
			imageTypeArg,
		}),
		New: newResize,
	})
}

type resize struct {
	sizing    *sizing
	saveAttrs bool
}

func newResize(args op.Args) (op.Operator, error) {
	sizing, err := newSizing(args)
	if err != nil {
		return nil, err
	}
	return &resize{sizing, args.Bool("save_attrs")}, checkFilterArgs(args)
}

func (*resize) Defers() {}
func (*resize) Pulls()  {}

func (r *resize) OutputCount() int {
	if r.saveAttrs {
		return 2
	}
	return 1
}

func (r *resize) Run(ctx *op.Context) ([]*op.Batch, error) {
	layout, err := op.LayoutOf(ctx.Inputs[0], resizeLayouts...)
	if err != nil {
		return nil, err
	}
	resized, err := resample(ctx, layout, r.sizing.mapper(ctx))
	if err != nil || !r.saveAttrs {
		return []*op.Batch{resized}, err
	}
	extents, err := spatialExtents(ctx, layout)
	return []*op.Batch{resized, extents}, err
}

func spatialExtents(ctx *op.Context, layout string) (*op.Batch, error) {
	first, count := spatialDims(layout)
	extents, err := ctx.NewBatch(tensor.CPU, tensor.Int32, tensor.UniformShapes(ctx.Len(), count), "")
	if err != nil {
		return nil, err
	}
	for i, addr := range extents.Addrs {
		for d := range count {
			device.Slice[int32](addr, count)[d] = int32(ctx.Inputs[0].Shapes.At(i)[first+d])
		}
	}
	return extents, nil
}
