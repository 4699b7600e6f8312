// Package recordio reads MXNet's RecordIO files of images.
package recordio

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
)

const (
	magic       = "\x0a\x23\xd7\xce"
	headerBytes = 8
)

// A writer cuts a record into parts wherever it holds the magic number, and leaves that out.
const (
	onlyPart = iota
	firstPart
	middlePart
	lastPart
)

// parsePart returns the size of a part's data, and whether the record goes on after it.
func parsePart(header []byte, first bool) (size int, more bool, err error) {
	if len(header) < headerBytes || string(header[:4]) != magic {
		return 0, false, errors.New("no record starts here: the magic number is missing")
	}
	word := binary.LittleEndian.Uint32(header[4:])
	place := word >> 29
	if place > lastPart || first != (place == onlyPart || place == firstPart) {
		return 0, false, errors.New("the parts of the record are out of order")
	}
	return int(word & (1<<29 - 1)), place == firstPart || place == middlePart, nil
}

func padded(size int) int { return (size + 3) &^ 3 }

// Scan finds the records by reading their headers.
func Scan(file *storage.Cursor) (spans []records.Span, err error) {
	for start, offset := int64(0), int64(0); start < file.Size; {
		header, err := file.Peek(offset, headerBytes)
		if err != nil {
			return nil, records.Damaged(offset, err)
		}
		size, more, err := parsePart(header, offset == start)
		if err == nil {
			err = file.Holds(offset, int64(headerBytes+padded(size)))
		}
		if err != nil {
			return nil, records.Damaged(offset, err)
		}
		if offset += int64(headerBytes + padded(size)); !more {
			spans, start = append(spans, records.Span{Offset: start, Size: offset - start}), offset
		}
	}
	return spans, nil
}

// ReadIndex returns the sorted offsets of an .idx file, which has a key and an offset on each line.
func ReadIndex(ctx context.Context, store *storage.Store, path string) (offsets []int64, err error) {
	err = store.ReadIndex(ctx, path, func(fields []string) error {
		if len(fields) == 2 {
			if offset, err := strconv.ParseInt(fields[1], 10, 64); err == nil && offset >= 0 {
				offsets = append(offsets, offset)
				return nil
			}
		}
		return errors.New("expected a record's key and its offset")
	})
	slices.Sort(offsets)
	return offsets, err
}

// Spans returns the records at sorted offsets of a file. Each reaches as far as the next.
func Spans(offsets []int64, fileSize int64) []records.Span {
	spans, end := make([]records.Span, len(offsets)), fileSize
	for i, offset := range slices.Backward(offsets) {
		if i+1 < len(offsets) && offsets[i+1] > offset {
			end = offsets[i+1]
		}
		spans[i] = records.Span{Offset: offset, Size: max(end-offset, headerBytes)}
	}
	return spans
}

// Unpack returns the image and the float32 labels of a record, whose parts it joins in place.
func Unpack(record []byte) (image, labels []byte, err error) {
	var joined []byte
	for first, more := true, true; more; first = false {
		var size int
		if size, more, err = parsePart(record, first); err != nil {
			return nil, nil, err
		}
		if record = record[headerBytes:]; size > len(record) {
			return nil, nil, fmt.Errorf("the record is cut short: it has %d of %d bytes", len(record), size)
		}
		if first {
			joined = record[:size]
		} else {
			joined = append(append(joined, magic...), record[:size]...)
		}
		record = record[min(padded(size), len(record)):]
	}
	// The number of labels, the label if that is 0, and two ids.
	const imageHeaderBytes = 24
	if len(joined) >= imageHeaderBytes {
		rest, labelBytes := joined[imageHeaderBytes:], 4*int(binary.LittleEndian.Uint32(joined))
		if labelBytes == 0 {
			return rest, joined[4:8], nil
		} else if labelBytes <= len(rest) {
			return rest[labelBytes:], rest[:labelBytes], nil
		}
	}
	return nil, nil, errors.New("the record is too short for an image's header and labels")
}
