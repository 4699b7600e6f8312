package decoders

import (
	"fmt"
	"slices"

	"godali/core/internal/codec/jpeg"
	"godali/core/internal/op"
	"godali/core/tensor"
)

// headersPerTask is large because a header takes less time than waking a thread.
const headersPerTask = 64

// encodedImages is a batch of files whose headers are read. It is the decoders' op.Pending.
type encodedImages struct {
	ctx     *op.Context
	files   *op.Batch
	headers []jpeg.Header
	windows []op.Region
}

func readHeaders(ctx *op.Context, willDecode bool) (*encodedImages, error) {
	images := &encodedImages{ctx: ctx, files: ctx.Inputs[0], headers: make([]jpeg.Header, ctx.Len())}
	if files := images.files; files.DType != tensor.Uint8 || files.Shapes.Rank() != 1 {
		return nil, fmt.Errorf("the input must be the bytes of files, as uint8 in one dimension, not %v in %d",
			files.DType, files.Shapes.Rank())
	}
	ctx.Parallel(ctx.Len(), headersPerTask, func(from, to int) {
		for i := from; i < to; i++ {
			err := images.headers[i].Parse(images.files.Bytes(i))
			if err == nil && willDecode {
				err = images.headers[i].CheckSize(images.files.Size(i))
			}
			if err != nil {
				ctx.Fail(i, err)
			}
		}
	})
	if ctx.Failed() {
		return nil, op.ErrSamples
	}
	return images, nil
}

// imageType returns the colours to write for sample i, given those asked for.
func (e *encodedImages) imageType(i, asked int) int {
	switch {
	case asked != op.AnyData:
		return asked
	case e.headers[i].Components == 1:
		return op.Gray
	}
	return op.RGB
}

func (e *encodedImages) shapes(regions []op.Region) tensor.Shapes {
	shapes, asked := tensor.NewShapes(len(regions), 3), e.ctx.Args.Int("output_type")
	for i, region := range regions {
		shape := shapes.At(i)
		shape[0], shape[1], shape[2] = region.Height, region.Width, 3
		if e.imageType(i, asked) == op.Gray {
			shape[2] = 1
		}
	}
	return shapes
}

// Compute implements op.Pending.
func (e *encodedImages) Compute(parts []op.Region) (*op.Batch, error) {
	for i, part := range parts {
		whole := &e.windows[i]
		*whole = op.Region{Y: whole.Y + part.Y, X: whole.X + part.X, Height: part.Height, Width: part.Width}
	}
	if e.ctx.Device == tensor.GPU {
		return e.decodeOnGPU()
	}
	all := make([]int, len(e.windows))
	for i := range all {
		all[i] = i
	}
	return e.decodeOnHost(all)
}

// decodeOnHost returns a host batch of the samples with the given indices.
func (e *encodedImages) decodeOnHost(indices []int) (*op.Batch, error) {
	ctx, asked := e.ctx, e.ctx.Args.Int("output_type")
	pixels, err := ctx.NewBatch(tensor.CPU, tensor.Uint8, e.shapesOf(indices), "HWC")
	if err != nil {
		return nil, err
	}
	// The largest files start first, so that no thread is left with one at the end.
	order := make([]int, len(indices))
	for n := range order {
		order[n] = n
	}
	slices.SortFunc(order, func(a, b int) int { return e.files.Size(indices[b]) - e.files.Size(indices[a]) })
	ctx.Parallel(len(order), 1, func(from, _ int) {
		n := order[from]
		i := indices[n]
		if err := jpeg.Decode(e.files.Bytes(i), &e.headers[i], e.windows[i], e.imageType(i, asked), pixels.Bytes(n)); err != nil {
			ctx.Fail(i, err)
		}
	})
	if ctx.Failed() {
		return nil, op.ErrSamples
	}
	return pixels, nil
}

func (e *encodedImages) shapesOf(indices []int) tensor.Shapes {
	all, some := e.shapes(e.windows), tensor.NewShapes(len(indices), 3)
	for n, i := range indices {
		copy(some.At(n), all.At(i))
	}
	return some
}
