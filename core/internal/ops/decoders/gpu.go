package decoders

import (
	"unsafe"

	"godali/core/internal/codec/jpeg"
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops"
	"godali/internal/device"
)

var gpuFormats = [...]cudaops.JPEGFormat{
	op.RGB: cudaops.JPEGRGB, op.BGR: cudaops.JPEGBGR, op.Gray: cudaops.JPEGGray, op.YCbCr: cudaops.JPEGYCbCr,
}

// decodeOnGPU gives plain and progressive files to the kernels, and the others to the host. So it
// does with a file in which the kernels have found anything amiss, when the batch runs again:
// libjpeg-turbo alone decides what counts as damaged, and the devices agree.
func (e *encodedImages) decodeOnGPU() (*op.Batch, error) {
	ctx := e.ctx
	var progressive []int
	for i := range e.headers {
		if e.headers[i].Progressive && !ctx.Retried(i) {
			progressive = append(progressive, i)
		}
	}
	coefficients, err := e.readProgressive(progressive)
	if err != nil {
		return nil, err
	}
	plain, others := make([]int, 0, ctx.Len()), []int(nil)
	for i := range e.headers {
		if e.headers[i].Plain && e.files.Size(i) <= cudaops.MaxJPEGScanBytes && !ctx.Retried(i) || coefficients[i] != 0 {
			plain = append(plain, i)
		} else {
			others = append(others, i)
		}
	}
	if ctx.CountFallbacks(len(others) + len(coefficients)); len(others) == 0 {
		return e.decodeWithKernels(plain, coefficients)
	}
	fromHost, err := e.decodeOnHost(others)
	if err != nil {
		return nil, err
	}
	if fromHost, err = ctx.Upload(fromHost); err != nil || len(plain) == 0 {
		return fromHost, err
	}
	fromKernels, err := e.decodeWithKernels(plain, coefficients)
	if err != nil {
		return nil, err
	}
	all := &op.Batch{DType: tensor.Uint8, Layout: "HWC", Shapes: e.shapes(e.windows), Device: tensor.GPU,
		Addrs: make([]uintptr, ctx.Len()), Blocks: append(fromHost.Blocks, fromKernels.Blocks...)}
	for n, i := range others {
		all.Addrs[i] = fromHost.Addrs[n]
	}
	for n, i := range plain {
		all.Addrs[i] = fromKernels.Addrs[n]
	}
	return all, nil
}

// decodeWithKernels returns a GPU batch of the samples with the given indices.
func (e *encodedImages) decodeWithKernels(indices []int, coefficients map[int]uintptr) (*op.Batch, error) {
	ctx := e.ctx
	files, err := ctx.Upload(e.files)
	if err != nil {
		return nil, err
	}
	pixels, err := ctx.NewBatch(tensor.GPU, tensor.Uint8, e.shapesOf(indices), "HWC")
	if err != nil || len(indices) == 0 {
		return pixels, err
	}
	findings, err := cudaops.DecodeJPEG(ctx.Queue(), len(indices), func(n int, file *cudaops.JPEG) {
		i := indices[n]
		e.describe(i, file, files.Addrs[i])
		file.Coefficients, file.Output = coefficients[i], pixels.Addrs[n]
	})
	if err != nil {
		return nil, err
	}
	return pixels, ctx.Inspect(findings, len(indices)*int(unsafe.Sizeof(cudaops.JPEGFindings{})), func(copied uintptr) {
		for n, found := range device.Slice[cudaops.JPEGFindings](copied, len(indices)) {
			if !found.Sound() {
				ctx.Retry(indices[n])
			}
		}
	})
}

// describe fills in the file and the window of sample i, for a copy of the file at addr.
func (e *encodedImages) describe(i int, file *cudaops.JPEG, addr uintptr) {
	describe(file, &e.headers[i], addr, e.files.Size(i))
	stored := e.infos[i].Stored(e.windows[i])
	file.X, file.Y, file.RegionWidth, file.RegionHeight = stored.X, stored.Y, stored.Width, stored.Height
	file.Format, file.Orientation = gpuFormats[e.jpegType(i)], cudaops.JPEGOrientation(e.infos[i].Orientation)
}

// describe fills in what a file's header says, for a copy of the file at addr.
func describe(file *cudaops.JPEG, header *jpeg.Header, addr uintptr, size int) {
	*file = cudaops.JPEG{Width: header.Width, Height: header.Height, Components: header.Components,
		FirstLongCode: header.FirstLongCode, RestartInterval: header.RestartInterval,
		Scan: addr + uintptr(header.Scan), ScanBytes: size - header.Scan}
	for i, c := range header.Component[:header.Components] {
		file.Component[i] = cudaops.JPEGComponent{H: c.H, V: c.V, Quantization: addr + uintptr(c.Quantization), Wide: c.Wide}
	}
	for i, offset := range header.Huffman {
		if offset != 0 {
			file.Huffman[i] = addr + uintptr(offset)
		}
	}
}
