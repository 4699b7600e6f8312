package readers

import (
	"context"
	"fmt"
	"slices"

	"godali/core/internal/dataset/recordio"
	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "readers.mxnet",
		Doc:     "Reads images, and their float32 labels, from MXNet's RecordIO files.",
		Example: `jpegs, labels = fn.readers.mxnet(path="train.rec", index_path="train.idx", name="Reader")`,
		Outputs: []string{"images", "labels"},
		CPUOnly: true,
		Args: slices.Concat([]op.Arg{
			{Name: "path", Type: op.Strings, Required: true, Doc: "The .rec files."},
			{Name: "index_path", Type: op.Strings,
				Doc: "An .idx file for each file, or one whose offsets run through them all. " +
					"Without any, the records' headers are read at the start."},
		}, sharedArgs),
		New: newMXNet,
	})
}

func newMXNet(args op.Args) (op.Operator, error) {
	paths, indexes, paired := args.Strings("path"), args.Strings("index_path"), "index_path"
	if len(indexes) == 1 {
		paired = ""
	}
	if err := checkPaths(args, "path", paired); err != nil {
		return nil, err
	}
	return declare(args, 2, func(store *storage.Store) (_ dataset, err error) {
		var shared [][]int64
		if len(indexes) == 1 {
			if shared, err = splitIndex(store, paths, indexes[0]); err != nil {
				return dataset{}, err
			}
		}
		return recordFormat{
			find: func(ctx context.Context, number int, file *storage.Cursor) ([]records.Span, error) {
				switch len(indexes) {
				case 0:
					return recordio.Scan(file)
				case 1:
					return recordio.Spans(shared[number], file.Size), nil
				}
				offsets, err := recordio.ReadIndex(ctx, store, indexes[number])
				return recordio.Spans(offsets, file.Size), err
			},
			parse: func(s *sample, record []byte) error {
				image, labels, err := recordio.Unpack(record)
				if err != nil {
					return err
				}
				s.setBytes(0, image)
				return put(s, 1, tensor.Float32, labels, len(labels)/4)
			},
		}.open(store, paths)
	})
}

// splitIndex returns each file's offsets, from an index that takes the files for one.
func splitIndex(store *storage.Store, paths []string, index string) (split [][]int64, err error) {
	offsets, err := recordio.ReadIndex(context.Background(), store, index)
	if err != nil {
		return nil, err
	}
	for _, path := range paths[:len(paths)-1] {
		file, err := store.Open(context.Background(), "", path, storage.Pieces)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		file.Close()
		count, _ := slices.BinarySearch(offsets, file.Size)
		if split, offsets = append(split, offsets[:count]), offsets[count:]; len(offsets) == 0 {
			return nil, fmt.Errorf("the index %s has no record after those of %s: give an index for each file", index, path)
		}
		for i := range offsets {
			offsets[i] -= file.Size
		}
	}
	return append(split, offsets), nil
}
