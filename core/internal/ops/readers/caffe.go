package readers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"godali/core/internal/dataset/arrays"
	"godali/core/internal/dataset/lmdb"
	"godali/core/internal/dataset/protobuf"
	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
	"godali/core/tensor"
)

var lmdbArgs = []op.Arg{
	{Name: "path", Type: op.Strings, Required: true, Doc: "The LMDB folders, or their data files."},
	{Name: "image_available", Type: op.Bool, Default: true, Doc: "Whether the entries have images, and the reader their output."},
}

func init() {
	op.Register(op.Schema{
		Name:    "readers.caffe",
		Doc:     "Reads images and labels from Caffe's LMDB databases.",
		Example: `jpegs, labels = fn.readers.caffe(path="train_lmdb", name="Reader")`,
		Outputs: []string{"images", "labels"},
		CPUOnly: true,
		Args: slices.Concat(lmdbArgs, []op.Arg{
			{Name: "label_available", Type: op.Bool, Default: true, Doc: "Whether the entries have labels, and the reader their output."},
		}, sharedArgs),
		New: func(args op.Args) (op.Operator, error) {
			format := datumFormat{args.Bool("image_available"), args.Bool("label_available")}
			return declareLMDB(args, countOf(format.image, format.label), format.parse)
		},
	})
}

func countOf(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}

func declareLMDB(args op.Args, outputs int, parse func(s *sample, record []byte) error) (op.Operator, error) {
	if err := checkPaths(args, "path", ""); err != nil {
		return nil, err
	}
	if outputs == 0 {
		return nil, op.BadArg("image_available", "cannot be false when there is no other output")
	}
	return declare(args, outputs, func(store *storage.Store) (dataset, error) {
		given := args.Strings("path")
		paths, databases := slices.Clone(given), make([]*lmdb.Database, len(given))
		for i, path := range given {
			if info, err := os.Stat(path); !strings.HasSuffix(path, ".mdb") && (err != nil || info.IsDir()) {
				paths[i] = strings.TrimSuffix(path, "/") + "/data.mdb"
			}
		}
		return recordFormat{
			find: func(_ context.Context, number int, file *storage.Cursor) (_ []records.Span, err error) {
				if databases[number], err = lmdb.Scan(file); err != nil {
					return nil, err
				}
				return databases[number].Values, nil
			},
			parse: parse,
			name:  func(file, number int) string { return given[file] + " at key " + databases[file].Key(number) },
		}.open(store, paths)
	})
}

// datumFormat reads Caffe's Datum message.
type datumFormat struct{ image, label bool }

func (f datumFormat) parse(s *sample, record []byte) error {
	const channelsField, heightField, widthField, dataField, labelField, encodedField = 1, 2, 3, 4, 5, 7
	var present [encodedField + 1]bool
	var numbers [encodedField + 1]int
	var data []byte
	fields := protobuf.Of(record)
	for fields.Next() {
		if fields.Number <= encodedField {
			present[fields.Number], numbers[fields.Number] = true, int(int32(fields.Integer()))
		}
		if fields.Number == dataField {
			data = fields.Bytes
		}
	}
	switch {
	case fields.Err != nil:
		return fields.Err
	case f.image && !present[dataField]:
		return errors.New("the entry has no image: set image_available=False")
	case f.label && !present[labelField]:
		return errors.New("the entry has no label: set label_available=False")
	case f.image && present[encodedField] && numbers[encodedField] == 0:
		if err := setPixels(s, data, numbers[heightField], numbers[widthField], numbers[channelsField]); err != nil {
			return err
		}
	case f.image:
		s.setBytes(0, data)
	}
	if !f.label {
		return nil
	}
	return put(s, countOf(f.image), tensor.Int32, []int32{int32(numbers[labelField])}, 1)
}

func setPixels(s *sample, data []byte, height, width, channels int) error {
	if min(height, width, channels) < 0 || arrays.Size(tensor.Uint8, []int{height, width, channels}) != len(data) {
		return fmt.Errorf("the image has %d bytes, but is said to be %d by %d by %d", len(data), height, width, channels)
	}
	s.set(0, tensor.Uint8, data, height, width, channels)
	return nil
}
