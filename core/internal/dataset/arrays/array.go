// Package arrays reads dense arrays, or boxes of them, from NumPy and FITS files.
package arrays

import (
	"encoding/binary"
	"slices"

	"godali/core/internal/dataset/storage"
	"godali/core/tensor"
)

// tooLarge is the size of any array that no file could hold.
const tooLarge = 1 << 52

// Size returns the bytes in an array whose extents are not negative, or a huge number in place of an overflow.
func Size(dtype tensor.DType, shape []int) int {
	size := float64(dtype.Size())
	for _, extent := range shape {
		size = min(size*float64(extent), tooLarge)
	}
	return int(size)
}

// Reader describes one array of a file. It keeps its memory from one array to the next.
type Reader struct {
	DType tensor.DType
	Shape []int
	// Anchor and Extent are the box that Read takes. At first it is the whole array.
	Anchor, Extent []int

	offset             int64
	bigEndian, fortran bool

	axes   []axis
	buffer []byte
	// buffered is the offset in the file of buffer.
	buffered int64
}

func (r *Reader) selectAll() {
	r.Extent = append(r.Extent[:0], r.Shape...)
	r.Anchor = append(r.Anchor[:0], r.Shape...)
	clear(r.Anchor)
}

// Inside reports whether the array holds all of the box.
func (r *Reader) Inside() bool {
	for i, extent := range r.Shape {
		if r.Anchor[i] < 0 || r.Anchor[i]+r.Extent[i] > extent {
			return false
		}
	}
	return true
}

// load reads into the buffer, and returns it.
func (r *Reader) load(file *storage.File, offset int64, size int) ([]byte, error) {
	if err := file.Holds(offset, int64(size)); err != nil {
		return nil, err
	}
	r.buffer, r.buffered = slices.Grow(r.buffer[:0], size)[:size], offset
	return r.buffer, file.Read(r.buffer, offset)
}

func swapBytes(data []byte, elementBytes int) {
	big, little := binary.BigEndian, binary.LittleEndian
	switch elementBytes {
	case 2:
		for ; len(data) >= 2; data = data[2:] {
			little.PutUint16(data, big.Uint16(data))
		}
	case 4:
		for ; len(data) >= 4; data = data[4:] {
			little.PutUint32(data, big.Uint32(data))
		}
	case 8:
		for ; len(data) >= 8; data = data[8:] {
			little.PutUint64(data, big.Uint64(data))
		}
	}
}
