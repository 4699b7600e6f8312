package readers

import (
	"fmt"
	"unsafe"

	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "io.file.read",
		Doc:     "Reads the files that its input names.",
		Example: `jpegs = fn.io.file.read(fn.external_source(paths_as_uint8, batch=False))`,
		Inputs:  []op.Input{{Name: "filepaths", Place: op.OnHost, Doc: "The bytes of a path or a URL, as uint8."}},
		Outputs: []string{"contents"},
		CPUOnly: true,
		Args:    []op.Arg{{Name: "dont_use_mmap", Type: op.Bool, Default: false, Tuning: true}, directArg},
		New:     func(op.Args) (op.Operator, error) { return fileRead{}, nil },
	})
}

type fileRead struct{ *storage.Store }

func (fileRead) Start(op.Env) (op.Operator, error) { return fileRead{&storage.Store{}}, nil }

func (f fileRead) Run(ctx *op.Context) ([]*op.Batch, error) {
	input := ctx.Inputs[0]
	if input.DType != tensor.Uint8 || input.Shapes.Rank() != 1 {
		return nil, fmt.Errorf("the paths must be uint8 of one dimension, not %v of %d", input.DType, input.Shapes.Rank())
	}
	// The names are copied, as the output's sources outlive the input.
	var text []byte
	paths := make([]string, ctx.Len())
	for i := range paths {
		text = append(text, input.Bytes(i)...)
	}
	for i, rest := 0, unsafe.String(unsafe.SliceData(text), len(text)); i < len(paths); i++ {
		if paths[i], rest = rest[:input.Size(i)], rest[input.Size(i):]; storage.IsRemote(paths[i]) {
			if err := f.Connect(); err != nil {
				return nil, err
			}
		}
	}
	batch := newGathering(ctx, 1, everyPlace(ctx), func(s *sample) error {
		var data []byte
		file, err := f.Open(s.wanted, "", paths[s.index], storage.Whole)
		if err == nil {
			data, err = s.readAll(&file)
		}
		if s.setBytes(0, data); err != nil {
			return cannotRead(paths[s.index], err)
		}
		return nil
	})
	batch.readFrom(f.Store)
	name := func(i int) string { return paths[i] }
	outputs, err := batch.finish(name)
	if err == nil {
		outputs[0].Source = name
	}
	return outputs, err
}

// everyPlace is the indices of a batch that is its own dataset.
func everyPlace(ctx *op.Context) []int {
	places := make([]int, ctx.Len())
	for i := range places {
		places[i] = i
	}
	return places
}
