package readers

import (
	"errors"
	"fmt"
	"slices"

	"godali/core/internal/dataset/protobuf"
	"godali/core/internal/op"
	"godali/core/tensor"
)

const (
	singleLabel = iota
	sparseLabels
	denseLabels
	weightedLabels
	noLabel
)

func init() {
	op.Register(op.Schema{
		Name:    "readers.caffe2",
		Doc:     "Reads images, labels, further tensors and a box, in this order, from Caffe2's LMDB databases.",
		Example: `jpegs, labels = fn.readers.caffe2(path="train_lmdb", name="Reader")`,
		Outputs: []string{"images", "labels"},
		CPUOnly: true,
		Args: slices.Concat(lmdbArgs, []op.Arg{
			{Name: "label_type", Type: op.Int, Default: singleLabel,
				Doc: "What the entries hold: 0, one label; 1, the numbers of the labels that apply; 2, a vector; " +
					"3, numbers of labels and then their weights; 4, no label."},
			{Name: "num_labels", Type: op.Int, Default: 1, Doc: "The length of the vector that label types 1 and 3 give."},
			{Name: "additional_inputs", Type: op.Int, Default: 0, Doc: "The number of further tensors in each entry."},
			{Name: "bbox", Type: op.Bool, Default: false, Doc: "Whether each entry ends with a box of four integers."},
		}, sharedArgs),
		New: newCaffe2,
	})
}

// protosFormat reads Caffe2's TensorProtos message.
type protosFormat struct {
	image, box                bool
	labelType, labels, extras int
}

func newCaffe2(args op.Args) (op.Operator, error) {
	f := protosFormat{args.Bool("image_available"), args.Bool("bbox"),
		args.Int("label_type"), args.Int("num_labels"), args.Int("additional_inputs")}
	switch {
	case f.labelType < singleLabel || f.labelType > noLabel:
		return nil, op.BadArg("label_type", "must be from 0 to 4, not %d", f.labelType)
	case f.labels < 1:
		return nil, op.BadArg("num_labels", "must be positive, not %d", f.labels)
	case f.extras < 0 || f.extras > 1024:
		return nil, op.BadArg("additional_inputs", "must be from 0 to 1024, not %d", f.extras)
	}
	return declareLMDB(args, countOf(f.image, f.labelType != noLabel, f.box)+f.extras, f.parse)
}

// The fields of a TensorProto, and the values of its type field.
const (
	dimsField, typeField, floatsField, int32sField, bytesField, stringsField, int64sField = 1, 2, 3, 4, 5, 6, 10
	floatType, int32Type, byteType, stringType, int64Type                                 = 1, 2, 3, 4, 10
)

// protos steps through the tensors of an entry.
type protos struct{ protobuf.Fields }

func (p *protos) next() (message []byte, kind int64, err error) {
	if !p.Find(1) {
		return nil, 0, errors.Join(p.Err, errors.New("the entry has fewer tensors than the arguments say"))
	}
	fields := protobuf.Of(p.Bytes)
	for kind = floatType; fields.Find(typeField); {
		kind = fields.Integer()
	}
	return p.Bytes, kind, fields.Err
}

// numbers gives an output the next tensor's values, and returns them.
func (p *protos) numbers(s *sample, output int) (data []byte, dtype tensor.DType, err error) {
	message, kind, err := p.next()
	list := protobuf.List{Message: message}
	switch {
	case err != nil:
		return nil, 0, err
	case kind == floatType:
		list.Number, dtype = floatsField, tensor.Float32
	case kind == int32Type:
		list.Number, dtype = int32sField, tensor.Int32
	case kind == int64Type:
		list.Number, dtype = int64sField, tensor.Int64
	default:
		return nil, 0, fmt.Errorf("the tensor for output %d has the type %d, not float, int32 or int64", output, kind)
	}
	count, err := decodeList(list, dtype, nil)
	if err == nil {
		data, err = s.reserve(output, dtype, count)
	}
	if err == nil {
		_, err = decodeList(list, dtype, data)
	}
	return data, dtype, err
}

func (f protosFormat) parse(s *sample, record []byte) (err error) {
	tensors, output := protos{protobuf.Of(record)}, countOf(f.image)
	if f.image {
		err = tensors.image(s)
	}
	if err == nil && f.labelType != noLabel {
		err = f.readLabels(s, &tensors, output)
		output++
	}
	for last := output + f.extras; err == nil && output < last; output++ {
		_, _, err = tensors.numbers(s, output)
	}
	if err != nil || !f.box {
		return err
	}
	box, dtype, err := tensors.numbers(s, output)
	if err == nil && (dtype != tensor.Int32 || len(box) != 16) {
		return errors.New("the box is not four int32 values")
	}
	return err
}

func (p *protos) image(s *sample) error {
	message, kind, err := p.next()
	if err != nil {
		return err
	}
	fields, dims := protobuf.Of(message), [3]int64{2: 1}
	switch {
	case kind == stringType && fields.Find(stringsField):
		s.setBytes(0, fields.Bytes)
		return nil
	case kind == byteType && fields.Find(bytesField):
		if _, err := protobuf.Integers(protobuf.List{Message: message, Number: dimsField}, dims[:]); err != nil {
			return err
		}
		return setPixels(s, fields.Bytes, int(dims[0]), int(dims[1]), int(dims[2]))
	}
	return errors.New("the first tensor holds no image: set image_available=False")
}

func (f protosFormat) readLabels(s *sample, tensors *protos, output int) error {
	given, dtype, err := tensors.numbers(s, output)
	switch {
	case err != nil:
		return err
	case dtype == tensor.Int64:
		return errors.New("the labels are int64, not float or int32")
	case f.labelType == singleLabel && len(given) != 4:
		return fmt.Errorf("the entry has %d labels, but label_type says one", len(given)/4)
	case f.labelType == singleLabel || f.labelType == denseLabels:
		return nil
	}
	var weights []byte
	vectorType := dtype
	if f.labelType == weightedLabels {
		if weights, vectorType, err = tensors.numbers(s, output); err != nil {
			return err
		} else if vectorType != tensor.Float32 || len(weights) != len(given) {
			return errors.New("the labels are not followed by a float weight for each")
		}
	}
	vector, err := s.reserve(output, vectorType, f.labels)
	if err != nil {
		return err
	}
	clear(vector)
	for i := range len(given) / 4 {
		label := int(as[int32](given)[i])
		if dtype == tensor.Float32 {
			label = int(as[float32](given)[i])
		}
		switch {
		case label < 0 || label >= f.labels:
			return fmt.Errorf("the entry has the label %d, but num_labels is %d", label, f.labels)
		case f.labelType == weightedLabels:
			as[float32](vector)[label] = as[float32](weights)[i]
		case dtype == tensor.Float32:
			as[float32](vector)[label] = 1
		default:
			as[int32](vector)[label] = 1
		}
	}
	return nil
}
