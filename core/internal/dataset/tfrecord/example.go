package tfrecord

import "godali/core/internal/dataset/protobuf"

// Kind is the type of a feature's values, numbered as the fields of TensorFlow's Feature.
type Kind int

// The kinds of feature.
const (
	Absent Kind = iota
	Bytes
	Floats
	Integers
)

func (k Kind) String() string { return [...]string{"absent", "string", "float32", "int64"}[k] }

// Find returns a feature of an Example.
func Find(example []byte, name string) (kind Kind, values protobuf.List, err error) {
	var feature []byte
	top := protobuf.Of(example)
	for top.Find(1) {
		entries := protobuf.Of(top.Bytes)
		for entries.Find(1) {
			var key, value []byte
			entry := protobuf.Of(entries.Bytes)
			for entry.Next() {
				switch entry.Number {
				case 1:
					key = entry.Bytes
				case 2:
					value = entry.Bytes
				}
			}
			if entry.Err != nil {
				return Absent, values, entry.Err
			}
			if string(key) == name {
				feature = value
			}
		}
		if entries.Err != nil {
			return Absent, values, entries.Err
		}
	}
	lists := protobuf.Of(feature)
	for lists.Next() {
		if Kind(lists.Number) <= Integers {
			kind, values = Kind(lists.Number), protobuf.List{Message: lists.Bytes, Number: 1}
		}
	}
	if top.Err != nil {
		return Absent, values, top.Err
	}
	return kind, values, lists.Err
}
