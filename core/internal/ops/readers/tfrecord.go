package readers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"godali/core/internal/dataset/arrays"
	"godali/core/internal/dataset/protobuf"
	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/dataset/tfrecord"
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name: "readers.tfrecord",
		Doc:  "Reads TensorFlow's Example messages from TFRecord files, with one output for each feature.",
		Example: `sample = fn.readers.tfrecord(path=shards, features={` + "\n" +
			`    "image/encoded": tfrecord.FixedLenFeature((), tfrecord.string, ""),` + "\n" +
			`    "image/class/label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1)})`,
		Outputs: []string{"features"},
		CPUOnly: true,
		Args: slices.Concat([]op.Arg{
			{Name: "path", Type: op.Strings, Required: true, Doc: "The files, which must not be compressed."},
			{Name: "index_path", Type: op.Strings,
				Doc: "An index from tfrecord2idx for each file. Without them, the records' headers are read at the start."},
			{Name: "features", Type: op.Strings, Required: true,
				Doc: `In Python, a dict of godali.tfrecord features. Elsewhere, a JSON object for each: ` +
					`{"name": "label", "dtype": "int64", "shape": [1], "default": -1}. The type is "int64", ` +
					`"float32" or "string". With "variable": true, the shape follows a first dimension of any length.`},
			directArg,
		}, sharedArgs),
		New: newTFRecord,
	})
}

type feature struct {
	Name, DType string
	Shape       []int
	Variable    bool
	Default     any

	kind tfrecord.Kind
	// volume is that of Shape.
	volume  int
	text    string
	integer int64
	float   float32
}

func parseFeature(text string) (f feature, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return f, err
	}
	f.volume = arrays.Size(tensor.Uint8, f.Shape)
	if slices.ContainsFunc(f.Shape, func(extent int) bool { return extent <= 0 }) || f.volume > 1<<31 {
		return f, fmt.Errorf("the shape %v is impossible", f.Shape)
	}
	var fallback any
	switch f.DType {
	case "int64":
		f.kind, fallback = tfrecord.Integers, &f.integer
	case "float32":
		f.kind, fallback = tfrecord.Floats, &f.float
	case "string":
		if f.kind, fallback = tfrecord.Bytes, &f.text; f.Variable || f.volume > 1 {
			return f, errors.New("a tensor cannot hold several strings: use FixedLenFeature((), string, ...)")
		}
	default:
		return f, errors.New(`the type must be "int64", "float32" or "string"`)
	}
	// JSON has no numbers for NaN and the infinities, so floats may come as text too.
	given := fmt.Sprint(f.Default)
	if _, isText := f.Default.(string); f.Default == nil {
		return f, nil
	} else if isText && f.kind == tfrecord.Bytes {
		f.text = given
	} else if _, err := fmt.Sscanf(given+"\n", "%v\n", fallback); err != nil || f.kind == tfrecord.Bytes {
		return f, fmt.Errorf("the default %.40s is no %s", given, f.DType)
	}
	return f, nil
}

func newTFRecord(args op.Args) (op.Operator, error) {
	if err := checkPaths(args, "path", "index_path"); err != nil {
		return nil, err
	}
	var features []feature
	for _, text := range args.Strings("features") {
		parsed, err := parseFeature(text)
		if err != nil {
			return nil, op.BadArg("features", "has a bad entry %q: %v", parsed.Name, err)
		}
		features = append(features, parsed)
	}
	if len(features) == 0 {
		return nil, op.BadArg("features", "is empty")
	}
	return declare(args, len(features), func(store *storage.Store) (dataset, error) {
		return recordFormat{
			find: func(ctx context.Context, number int, file *storage.Cursor) ([]records.Span, error) {
				if indexes := args.Strings("index_path"); len(indexes) > 0 && file.Size > 0 {
					return tfrecord.ReadIndex(ctx, store, indexes[number])
				}
				return tfrecord.Scan(file)
			},
			parse: func(s *sample, record []byte) error {
				example, err := tfrecord.Message(record)
				for output := 0; err == nil && output < len(features); output++ {
					if err = features[output].read(s, output, example); err != nil {
						err = fmt.Errorf("feature %q: %w", features[output].Name, err)
					}
				}
				return err
			},
		}.open(store, args.Strings("path"))
	})
}

func (f *feature) read(s *sample, output int, example []byte) error {
	kind, list, err := tfrecord.Find(example, f.Name)
	switch {
	case err != nil:
		return err
	case kind != f.kind && kind != tfrecord.Absent:
		return fmt.Errorf("it is %v, not %v", kind, f.kind)
	case f.kind == tfrecord.Bytes:
		values := protobuf.Of(list.Message)
		if values.Find(list.Number) {
			s.setBytes(output, values.Bytes)
			return nil
		} else if values.Err != nil {
			return values.Err
		}
		data, err := s.reserve(output, tensor.Uint8, len(f.text))
		copy(data, f.text)
		return err
	}
	dtype := tensor.Int64
	if f.kind == tfrecord.Floats {
		dtype = tensor.Float32
	}
	count, err := decodeList(list, dtype, nil)
	var room [4]int
	shape := room[:0]
	switch {
	case err != nil:
		return err
	case f.Variable && count%f.volume == 0:
		shape = append(shape, count/f.volume)
	case f.Variable || count > f.volume:
		return fmt.Errorf("its %d values do not fit the shape %v", count, f.Shape)
	}
	data, err := s.reserve(output, dtype, append(shape, f.Shape...)...)
	if err != nil {
		return err
	}
	if dtype == tensor.Int64 {
		fill(as[int64](data)[count:], f.integer)
	} else {
		fill(as[float32](data)[count:], f.float)
	}
	_, err = decodeList(list, dtype, data)
	return err
}

func fill[T any](elements []T, value T) {
	for i := range elements {
		elements[i] = value
	}
}

// decodeList stores as many of a list's values as fit in data, and returns how many it has.
func decodeList(list protobuf.List, dtype tensor.DType, data []byte) (int, error) {
	switch dtype {
	case tensor.Int32:
		return protobuf.Integers(list, as[int32](data))
	case tensor.Int64:
		return protobuf.Integers(list, as[int64](data))
	}
	return protobuf.Floats(list, data)
}
