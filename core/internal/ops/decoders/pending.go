package decoders

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"godali/core/internal/codec/formats"
	"godali/core/internal/codec/jpeg"
	"godali/core/internal/codec/raster"
	"godali/core/internal/op"
	"godali/core/tensor"
)

// headersPerTask is large because a header takes less time than waking a thread.
const headersPerTask = 64

// encodedImages is a batch of files whose headers are read. It is the decoders' op.Pending.
type encodedImages struct {
	ctx    *op.Context
	target raster.Target
	files  *op.Batch
	infos  []raster.Info
	// headers is zero for a file that is no JPEG.
	headers []jpeg.Header
	// windows lie in the images as they are shown.
	windows []op.Region
}

func readHeaders(ctx *op.Context, target raster.Target, willDecode bool) (*encodedImages, error) {
	images := &encodedImages{ctx: ctx, target: target, files: ctx.Inputs[0], infos: make([]raster.Info, ctx.Len()),
		headers: make([]jpeg.Header, ctx.Len()), windows: make([]op.Region, ctx.Len())}
	if files := images.files; files.DType != tensor.Uint8 || files.Shapes.Rank() != 1 {
		return nil, fmt.Errorf("the input must be the bytes of files, as uint8 in one dimension, not %v in %d",
			files.DType, files.Shapes.Rank())
	}
	adjust, noLibrary := ctx.Args.Bool("adjust_orientation"), atomic.Value{}
	ctx.Parallel(ctx.Len(), headersPerTask, func(from, to int) {
		for i := from; i < to; i++ {
			switch err := images.readHeader(i, willDecode); {
			case errors.Is(err, formats.ErrNoLibrary):
				noLibrary.Store(err)
			case err != nil:
				ctx.Fail(i, err)
			case !adjust:
				images.infos[i].Orientation = 0
			}
			images.windows[i] = images.infos[i].Shown()
		}
	})
	if err, missing := noLibrary.Load().(error); missing {
		return nil, err
	}
	if ctx.Failed() {
		return nil, op.ErrSamples
	}
	return images, nil
}

func (e *encodedImages) readHeader(i int, willDecode bool) (err error) {
	data, header, info := e.files.Bytes(i), &e.headers[i], &e.infos[i]
	if jpeg.Recognize(data) {
		err = header.Parse(data)
		*info = header.Info()
	} else if format := formats.Recognize(data); format != nil {
		*info, err = format.Peek(data)
	} else if len(data) == 0 {
		return errors.New("the file is empty")
	} else {
		return fmt.Errorf("not an image of a known format: it starts with %q", data[:min(len(data), 8)])
	}
	if err != nil || !willDecode {
		return err
	}
	if err := info.Check(e.target.DType.Size()); err != nil {
		return err
	}
	return header.CheckSize(len(data))
}

// jpegType returns the colours in which the JPEG decoders write sample i.
func (e *encodedImages) jpegType(i int) int {
	switch asked := e.target.ImageType; {
	case asked != op.AnyData && asked != raster.Indices:
		return asked
	case e.infos[i].Channels == 1:
		return op.Gray
	}
	return op.RGB
}

// wantsJPEGBytes reports whether the JPEG decoders' own output is what was asked for.
func (e *encodedImages) wantsJPEGBytes() bool {
	return e.target.DType == tensor.Uint8 && e.target.ImageType != raster.Indices
}

func (e *encodedImages) shapes(regions []op.Region) tensor.Shapes {
	shapes := tensor.NewShapes(len(regions), 3)
	for i, region := range regions {
		shape := shapes.At(i)
		shape[0], shape[1], shape[2] = region.Height, region.Width, e.target.Channels(e.infos[i])
	}
	return shapes
}

// Compute implements op.Pending.
func (e *encodedImages) Compute(parts []op.Region) (*op.Batch, error) {
	for i, part := range parts {
		whole := &e.windows[i]
		*whole = op.Region{Y: whole.Y + part.Y, X: whole.X + part.X, Height: part.Height, Width: part.Width}
	}
	if e.ctx.Device == tensor.GPU && e.wantsJPEGBytes() {
		return e.decodeOnGPU()
	}
	all := make([]int, len(e.windows))
	for i := range all {
		all[i] = i
	}
	pixels, err := e.decodeOnHost(all)
	if err != nil || e.ctx.Device == tensor.CPU {
		return pixels, err
	}
	e.ctx.CountFallbacks(len(all))
	return e.ctx.Upload(pixels)
}

// decodeOnHost returns a host batch of the samples with the given indices.
func (e *encodedImages) decodeOnHost(indices []int) (*op.Batch, error) {
	ctx := e.ctx
	pixels, err := ctx.NewBatch(tensor.CPU, e.target.DType, e.shapesOf(indices), "HWC")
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
		if err := e.decode(i, pixels.Bytes(n)); err != nil {
			ctx.Fail(i, err)
		}
	})
	if ctx.Failed() {
		return nil, op.ErrSamples
	}
	return pixels, nil
}

// decode writes the window of sample i.
func (e *encodedImages) decode(i int, output []byte) (err error) {
	data, header, info := e.files.Bytes(i), &e.headers[i], e.infos[i]
	var image *raster.Image
	switch {
	case !jpeg.Recognize(data):
		image, err = formats.Recognize(data).Decode(data, info)
	case header.Deep():
		image, err = jpeg.DecodeDeep(data, header)
	case info.Orientation == 0 && e.wantsJPEGBytes() || len(output) == 0:
		return jpeg.Decode(data, header, info.Stored(e.windows[i]), e.jpegType(i), output)
	default:
		return e.decodeAndRender(i, output)
	}
	if err != nil {
		return err
	}
	defer image.Free()
	image.Orientation = info.Orientation
	return image.Render(e.windows[i], e.target, output)
}

// decodeAndRender decodes only the window of a JPEG, and then turns or widens it.
func (e *encodedImages) decodeAndRender(i int, output []byte) error {
	stored, colors, target := e.infos[i].Stored(e.windows[i]), e.jpegType(i), e.target
	image, err := raster.New(raster.Info{Width: stored.Width, Height: stored.Height,
		Channels: raster.Target{ImageType: colors}.Channels(e.infos[i]), Orientation: e.infos[i].Orientation}, tensor.Uint8)
	if err != nil {
		return err
	}
	defer image.Free()
	if err := jpeg.Decode(e.files.Bytes(i), &e.headers[i], stored, colors, image.Samples); err != nil {
		return err
	}
	if target.ImageType != raster.Indices {
		target.ImageType = op.AnyData
	}
	return image.Render(image.Shown(), target, output)
}

func (e *encodedImages) shapesOf(indices []int) tensor.Shapes {
	all, some := e.shapes(e.windows), tensor.NewShapes(len(indices), 3)
	for n, i := range indices {
		copy(some.At(n), all.At(i))
	}
	return some
}
