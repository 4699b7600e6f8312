// Package inflate has the operator that decompresses arrays. It works on the host whatever its device.
package inflate

import (
	"fmt"
	"strings"

	"github.com/pierrec/lz4/v4"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name: "experimental.inflate",
		Doc: "Decompresses LZ4 blocks, without frame or size headers, into arrays. With `chunk_offsets` or `chunk_sizes` " +
			"a sample has several, which lie along a new first dimension. What a block does not fill is zero.",
		Example: `clips = fn.experimental.inflate(packed, chunk_sizes=sizes, shape=(240, 320, 3), layout="HWC")`,
		Inputs:  []op.Input{{Name: "input", Place: op.OnHost, Doc: "Compressed bytes, in one dimension."}},
		Outputs: []string{"inflated"},
		Args: []op.Arg{
			{Name: "shape", Type: op.Ints, Required: true, PerSample: true, Doc: "The shape of one block's array."},
			{Name: "dtype", Type: op.DataType, Default: tensor.Uint8, Doc: "The type of its elements."},
			{Name: "layout", Type: op.String, Default: "", Doc: "Its layout."},
			{Name: "chunk_offsets", Type: op.Ints, PerSample: true, Doc: "Where each block starts. By default it is where the one before ends."},
			{Name: "chunk_sizes", Type: op.Ints, PerSample: true, Doc: "The bytes in each block. By default it ends where the next starts."},
			{Name: "sequence_axis_name", Type: op.String, Default: "F", Doc: "The letter of the new dimension, if there is a layout."},
			{Name: "algorithm", Type: op.String, Default: "LZ4", Doc: `Only "LZ4".`},
		},
		New: op.Checked(op.Func(inflate), op.Letter("sequence_axis_name"), func(args op.Args) error {
			if !strings.EqualFold(args.String("algorithm"), "LZ4") {
				return op.BadArg("algorithm", `must be "LZ4", not %q`, args.String("algorithm"))
			}
			return nil
		}),
	})
}

// split returns the blocks that one or both of the lists describe.
func split(data []byte, offsets, sizes []float64) ([][]byte, error) {
	if len(offsets) > 0 && len(sizes) > 0 && len(offsets) != len(sizes) {
		return nil, op.BadArg("chunk_sizes", "has %d sizes for %d offsets", len(sizes), len(offsets))
	}
	blocks, end := make([][]byte, max(len(offsets), len(sizes))), 0.0
	for k := range blocks {
		start := end
		if len(offsets) > 0 {
			start = offsets[k]
		}
		switch {
		case len(sizes) > 0:
			end = start + sizes[k]
		case k+1 < len(offsets):
			end = offsets[k+1]
		default:
			end = float64(len(data))
		}
		if start < 0 || end < start || end > float64(len(data)) {
			return nil, fmt.Errorf(`"chunk_offsets" and "chunk_sizes" put chunk %d from %v to %v, but the sample has %d bytes`, k, start, end, len(data))
		}
		blocks[k] = data[int(start):int(end)]
	}
	return blocks, nil
}

func expand(to []byte, blocks [][]byte) error {
	size := len(to) / max(len(blocks), 1)
	for k := 0; k < len(blocks) && size > 0; k++ {
		array := to[k*size:][:size:size]
		filled, err := lz4.UncompressBlock(blocks[k], array)
		if err != nil {
			return fmt.Errorf("chunk %d is not an LZ4 block of at most %d bytes: %w", k, size, err)
		}
		clear(array[filled:])
	}
	return nil
}

func inflate(ctx *op.Context) (*op.Batch, error) {
	input, layout := ctx.Inputs[0], ctx.Args.String("layout")
	if input.DType != tensor.Uint8 || input.Shapes.Rank() != 1 {
		return nil, fmt.Errorf("the input must be uint8 in 1 dimension, not %v in %d", input.DType, input.Shapes.Rank())
	}
	shapes, err := ctx.Shapes("shape")
	if err != nil {
		return nil, err
	}
	if layout != "" && len(layout) != shapes.Rank() && ctx.Len() > 0 {
		return nil, op.BadArg("layout", "is %q, but the shape has %d dimensions", layout, shapes.Rank())
	}
	chunked := ctx.Args.Has("chunk_offsets") || ctx.Args.Has("chunk_sizes")
	if chunked {
		if shapes = shapes.Insert(0, 0); layout != "" {
			layout = ctx.Args.String("sequence_axis_name") + layout
		}
	}
	offsets, sizes, blocks := ctx.Values("chunk_offsets"), ctx.Values("chunk_sizes"), make([][][]byte, ctx.Len())
	err = window.EachSample(ctx, ctx.Len(), func(i int) (err error) {
		if blocks[i] = [][]byte{input.Bytes(i)}; chunked {
			blocks[i], err = split(input.Bytes(i), offsets.At(i), sizes.At(i))
			shapes.At(i)[0] = len(blocks[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	output, err := ctx.NewBatch(tensor.CPU, ctx.Args.DTypeOr(tensor.Uint8), shapes, layout)
	if err != nil {
		return nil, err
	}
	return output, window.InParallel(ctx, 1, func(i int) error { return expand(output.Bytes(i), blocks[i]) })
}
