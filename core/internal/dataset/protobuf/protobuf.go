// Package protobuf walks encoded messages in place, so that reading a record allocates nothing.
package protobuf

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// ErrMalformed is the error for bytes that are not a message.
var ErrMalformed = errors.New("the record is not a valid protocol buffer")

// Fields steps through the fields of a message.
type Fields struct {
	rest []byte
	Err  error

	Number protowire.Number
	// Bytes is the value without its length, if it has one. So one number looks like a packed list.
	Bytes []byte
}

// Of returns the fields of a message.
func Of(message []byte) Fields { return Fields{rest: message} }

// Next moves to the next field. It reports false at the end, or with Err set.
func (f *Fields) Next() bool {
	if len(f.rest) == 0 {
		return false
	}
	number, kind, tagSize := protowire.ConsumeTag(f.rest)
	size := -1
	switch {
	case tagSize < 0 || kind == protowire.StartGroupType:
	case kind == protowire.BytesType:
		f.Bytes, size = protowire.ConsumeBytes(f.rest[tagSize:])
	default:
		size = protowire.ConsumeFieldValue(number, kind, f.rest[tagSize:])
		f.Bytes = f.rest[tagSize:][:max(size, 0)]
	}
	if size < 0 {
		f.Err = ErrMalformed
		return false
	}
	f.Number, f.rest = number, f.rest[tagSize+size:]
	return true
}

// Find moves to the next field with a number.
func (f *Fields) Find(number protowire.Number) bool {
	for f.Next() {
		if f.Number == number {
			return true
		}
	}
	return false
}

// Integer returns the value of an integer field.
func (f *Fields) Integer() int64 {
	value, _ := protowire.ConsumeVarint(f.Bytes)
	return int64(value)
}

// List is a repeated numeric field of a message, packed or not.
type List struct {
	Message []byte
	Number  protowire.Number
}

// Integers stores as many of the list's values as fit, and returns how many it has.
func Integers[T int32 | int64](list List, values []T) (count int, err error) {
	fields := Of(list.Message)
	for fields.Find(list.Number) {
		for rest := fields.Bytes; len(rest) > 0; count++ {
			value, size := protowire.ConsumeVarint(rest)
			if size < 0 {
				return 0, ErrMalformed
			}
			if rest = rest[size:]; count < len(values) {
				values[count] = T(value)
			}
		}
	}
	return count, fields.Err
}

// Floats is Integers for 32-bit floats, which it stores as their bytes.
func Floats(list List, values []byte) (count int, err error) {
	fields := Of(list.Message)
	for fields.Find(list.Number) {
		if len(fields.Bytes)%4 != 0 {
			return 0, ErrMalformed
		}
		values = values[copy(values, fields.Bytes):]
		count += len(fields.Bytes) / 4
	}
	return count, fields.Err
}
