package geometry

import (
	"fmt"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/cudaops"
)

// resampling is a resize that is planned but not done. Until it is, its consumer may narrow it to a
// window, and it in turn takes from a pending input only the pixels that the window depends on.
type resampling struct {
	ctx     *op.Context
	input   *op.Batch
	format  cudaops.ResampleFormat
	samples []cudaops.Resampling
	// shapes and layout are the whole result's.
	shapes tensor.Shapes
	layout string
}

// mapper says how each spatial dimension of sample i, which has the given extents, is resized.
type mapper func(i int, extents []int) ([3]mapping, error)

// resample returns the resized first input: pending if it is a batch of images, and else computed.
func resample(ctx *op.Context, layout string, mappingsOf mapper) (*op.Batch, error) {
	r, err := planResampling(ctx, layout, mappingsOf)
	if err != nil {
		return nil, err
	}
	if layout != imageLayout {
		return r.Compute(nil)
	}
	return &op.Batch{DType: r.format.Result, Layout: layout, Shapes: r.shapes, Device: ctx.Device, Pending: r}, nil
}

func planResampling(ctx *op.Context, layout string, mappingsOf mapper) (*resampling, error) {
	input := ctx.Inputs[0]
	if err := checkInputType(input, cudaops.ResampleTypes); err != nil {
		return nil, err
	}
	result := ctx.Args.DType("dtype")
	if result == tensor.NoType {
		result = input.DType
	} else if result != input.DType && result != tensor.Float32 {
		return nil, op.BadArg("dtype", "must be the input's type, %v, or float32, not %v", input.DType, result)
	}
	first, count := spatialDims(layout)
	r := &resampling{
		ctx: ctx, input: input, layout: layout,
		format:  cudaops.ResampleFormat{Source: input.DType, Result: result, Volume: count == 3},
		samples: make([]cudaops.Resampling, input.Len()),
		shapes:  tensor.NewShapes(input.Len(), len(layout)),
	}
	filters := newFilters(ctx)
	return r, window.EachSample(ctx, input.Len(), func(i int) error {
		shape, sample := input.Shapes.At(i), &r.samples[i]
		extents := shape[first : first+count]
		mappings, err := mappingsOf(i, extents)
		if err != nil {
			return err
		}
		sample.Frames, sample.Channels = product(shape[:first]), product(shape[first+count:])
		copy(r.shapes.At(i), shape)
		for d, extent := range extents {
			if extent > cudaops.MaxAxisExtent {
				return fmt.Errorf("the sample of shape %v is too large to resize", shape)
			}
			axis := cudaops.Width + 1 - count + d
			sample.Axes[axis] = filters.axis(i, axis, extent, mappings[d])
			r.shapes.At(i)[first+d] = mappings[d].size
		}
		sample.BreakTiesAsDALI(r.format)
		return nil
	})
}

// Compute implements op.Pending.
func (r *resampling) Compute(regions []op.Region) (*op.Batch, error) {
	shapes := r.shapes
	if regions != nil {
		shapes = tensor.NewShapes(len(regions), len(imageLayout))
		for i, region := range regions {
			r.narrow(i, region)
			copy(shapes.At(i), []int{region.Height, region.Width, r.samples[i].Channels})
		}
	}
	return r.write(r.format.Result, shapes, r.layout)
}

func (r *resampling) narrow(i int, region op.Region) {
	axes := &r.samples[i].Axes
	axes[cudaops.Height].Window = cudaops.Span{Start: region.Y, Count: region.Height}
	axes[cudaops.Width].Window = cudaops.Span{Start: region.X, Count: region.Width}
}

// join adds a crop, a mirror and a normalisation to the plan, if one kernel can do it all.
func (r *resampling) join(finish cudaops.Finish, regions []op.Region, mirror op.Values, channels [][]cudaops.Channel) bool {
	format := r.format
	format.Finish = &finish
	for i := range r.samples {
		if !r.samples[i].CanFinish(format, len(channels[i])) {
			return false
		}
	}
	r.format = format
	for i, region := range regions {
		r.narrow(i, region)
		r.samples[i].Axes[cudaops.Width].Reversed = mirror.Scalar(i) != 0
		r.samples[i].Normalize = channels[i]
	}
	return true
}

// write pulls first, so that the result can take the memory with which the input was made.
func (r *resampling) write(dtype tensor.DType, shapes tensor.Shapes, layout string) (*op.Batch, error) {
	source, err := r.pullInput()
	if err != nil {
		return nil, err
	}
	output, err := r.ctx.NewBatch(r.ctx.Device, dtype, shapes, layout)
	if err != nil {
		return nil, err
	}
	for i := range r.samples {
		r.samples[i].Source, r.samples[i].Target = source.Addrs[i], output.Addrs[i]
	}
	return output, cudaops.Resample(r.ctx.Queue(), r.format, r.samples)
}

func (r *resampling) pullInput() (*op.Batch, error) {
	if r.input.Pending == nil {
		return r.input, nil
	}
	regions := make([]op.Region, len(r.samples))
	for i := range regions {
		rows, columns := &r.samples[i].Axes[cudaops.Height], &r.samples[i].Axes[cudaops.Width]
		rows.Held, columns.Held = rows.Reads(), columns.Reads()
		regions[i] = op.Region{Y: rows.Held.Start, X: columns.Held.Start, Height: rows.Held.Count, Width: columns.Held.Count}
	}
	return r.input.Pending.Compute(regions)
}
