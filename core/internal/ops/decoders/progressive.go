package decoders

import (
	"slices"

	"godali/core/internal/codec/jpeg"
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops"
)

// readProgressive decodes the scans of progressive files on the host, as they cannot be entered in
// the middle. It returns the GPU address of the coefficients of each sample for which that worked.
func (e *encodedImages) readProgressive(indices []int) (map[int]uintptr, error) {
	if len(indices) == 0 {
		return nil, nil
	}
	ctx := e.ctx
	// The largest files start first, so that no thread is left with one at the end.
	slices.SortFunc(indices, func(a, b int) int { return e.files.Size(b) - e.files.Size(a) })
	files, shapes := make([]cudaops.JPEG, len(indices)), tensor.NewShapes(len(indices), 1)
	for n, i := range indices {
		e.describe(i, &files[n], 0)
		_, shapes.At(n)[0] = files[n].NeededBlocks()
	}
	coefficients, err := ctx.NewBatch(tensor.CPU, tensor.Uint8, shapes, "")
	if err != nil {
		return nil, err
	}
	sound := make([]bool, len(indices))
	ctx.Parallel(len(indices), 1, func(n, _ int) {
		clear(coefficients.Bytes(n))
		i := indices[n]
		sound[n] = jpeg.ReadCoefficients(e.files.Bytes(i), &e.headers[i], keptBlocks(&files[n], coefficients.Addrs[n]))
	})
	var uploaded *op.Batch
	if uploaded, err = ctx.Upload(coefficients); err != nil {
		return nil, err
	}
	addrs := map[int]uintptr{}
	for n, i := range indices {
		if sound[n] {
			addrs[i] = uploaded.Addrs[n]
		}
	}
	return addrs, nil
}

func keptBlocks(file *cudaops.JPEG, addr uintptr) (kept [3]jpeg.Blocks) {
	needed, _ := file.NeededBlocks()
	for c, blocks := range needed {
		kept[c] = jpeg.Blocks{X: blocks.X, Y: blocks.Y, Wide: blocks.Wide, High: blocks.High, Addr: addr + uintptr(blocks.Offset)}
	}
	return kept
}
