package readers

import (
	"fmt"

	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "decoders.numpy",
		Doc:     "Decodes arrays from the bytes of .npy files, of either byte order and either memory order.",
		Example: `arrays = fn.decoders.numpy(fn.readers.webdataset(paths=shards, ext="npy"))`,
		Inputs:  []op.Input{{Name: "data", Place: op.OnHost, Doc: "The bytes of a .npy file."}},
		Outputs: []string{"arrays"},
		Args: []op.Arg{{Name: "dtype", Type: op.DataType,
			Doc: "The type to convert to, rounding and saturating. By default it is that of the files, which must agree."}},
		New: func(op.Args) (op.Operator, error) { return numpyDecoder{}, nil },
	})
}

type numpyDecoder struct{}

func (numpyDecoder) Run(ctx *op.Context) ([]*op.Batch, error) {
	input, dtype := ctx.Inputs[0], ctx.Args.DType("dtype")
	if input.DType != tensor.Uint8 || input.Shapes.Rank() != 1 {
		return nil, fmt.Errorf("the input must be uint8 of one dimension, not %v of %d", input.DType, input.Shapes.Rank())
	}
	batch := newGathering(ctx, 1, everyPlace(ctx), func(s *sample) error {
		file := storage.InMemory(input.Bytes(s.index))
		if err := s.array.OpenNPY(&file); err != nil {
			return err
		}
		data, err := s.reserve(0, s.array.DType, s.array.Shape...)
		if err == nil {
			err = s.array.Read(&file, data)
		}
		if err != nil {
			return err
		}
		return s.convert(0, dtype)
	})
	batch.readOnThreads(0)
	return batch.finish(func(int) string { return "the file" })
}
