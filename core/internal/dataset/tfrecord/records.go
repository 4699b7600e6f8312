// Package tfrecord reads TensorFlow's record files and the Example messages in them.
package tfrecord

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"strconv"

	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
)

// A record is its length, a checksum of that, the message, and a checksum of that.
const headerBytes, frameBytes = 12, 16

func intact(data, checksum []byte) bool {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return bits.RotateLeft32(sum, -15)+0xa282ead8 == binary.LittleEndian.Uint32(checksum)
}

func recordSize(header []byte) (int64, error) {
	length := binary.LittleEndian.Uint64(header)
	if !intact(header[:8], header[8:]) || length > 1<<62 {
		return 0, errors.New("no record starts here: the checksum of the length is wrong")
	}
	return int64(length) + frameBytes, nil
}

// Scan finds the records by reading their headers.
func Scan(file *storage.Cursor) (spans []records.Span, err error) {
	for span := (records.Span{}); span.Offset < file.Size; span.Offset += span.Size {
		header, err := file.Peek(span.Offset, headerBytes)
		if err == nil {
			span.Size, err = recordSize(header)
		}
		if err != nil && span.Offset == 0 {
			return nil, records.RefuseCompressed(file, records.Damaged(0, err))
		} else if err == nil {
			err = file.Holds(span.Offset, span.Size)
		}
		if err != nil {
			return nil, records.Damaged(span.Offset, err)
		}
		spans = append(spans, span)
	}
	return spans, nil
}

// ReadIndex finds the records in a file that DALI's tfrecord2idx has written.
func ReadIndex(ctx context.Context, store *storage.Store, path string) (spans []records.Span, err error) {
	err = store.ReadIndex(ctx, path, func(fields []string) error {
		if len(fields) == 2 {
			offset, offsetErr := strconv.ParseInt(fields[0], 10, 64)
			size, sizeErr := strconv.ParseInt(fields[1], 10, 64)
			if offsetErr == nil && sizeErr == nil && offset >= 0 && size >= frameBytes {
				spans = append(spans, records.Span{Offset: offset, Size: size})
				return nil
			}
		}
		return errors.New("expected a record's offset and its size, which is at least 16")
	})
	return spans, err
}

// Message checks a record that Scan or ReadIndex has found, and returns what it holds.
func Message(record []byte) ([]byte, error) {
	size, err := recordSize(record[:headerBytes])
	if err != nil {
		return nil, err
	}
	if size != int64(len(record)) {
		return nil, fmt.Errorf("the record has %d bytes, but the index says %d", size, len(record))
	}
	message := record[headerBytes : len(record)-4]
	if !intact(message, record[len(record)-4:]) {
		return nil, errors.New("the record is damaged: its checksum is wrong")
	}
	return message, nil
}
