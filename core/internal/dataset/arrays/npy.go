package arrays

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"godali/core/internal/dataset/storage"
	"godali/core/tensor"
)

const maxHeaderBytes, maxRank = 64 << 10, 64

var npyTypes = map[string]tensor.DType{
	"b1": tensor.Bool, "u1": tensor.Uint8, "u2": tensor.Uint16, "u4": tensor.Uint32, "u8": tensor.Uint64,
	"i1": tensor.Int8, "i2": tensor.Int16, "i4": tensor.Int32, "i8": tensor.Int64,
	"f2": tensor.Float16, "f4": tensor.Float32, "f8": tensor.Float64,
}

// OpenNPY reads the header of a .npy file of any version, and checks that the elements follow.
func (r *Reader) OpenNPY(file *storage.File) error {
	const usualHeaderBytes = 256
	start, err := r.load(file, 0, int(min(file.Size, usualHeaderBytes)))
	switch {
	case err != nil:
		return err
	case len(start) >= 2 && string(start[:2]) == "PK":
		return errors.New("this is a .npz archive, not a .npy file")
	case len(start) < 12 || string(start[:6]) != "\x93NUMPY":
		return errors.New("this is not a .npy file")
	case start[6] < 1 || start[6] > 3:
		return fmt.Errorf("version %d of the .npy format is unknown", start[6])
	}
	first, size := 10, int(binary.LittleEndian.Uint16(start[8:]))
	if start[6] > 1 {
		first, size = 12, int(binary.LittleEndian.Uint32(start[8:]))
	}
	if size > maxHeaderBytes {
		return fmt.Errorf("the header has %d bytes, and the limit is %d", size, maxHeaderBytes)
	}
	if first+size > len(start) {
		if start, err = r.load(file, 0, first+size); err != nil {
			return err
		}
	}
	r.offset = int64(first + size)
	if err := r.parseNPYHeader(unsafe.String(&start[0], first+size)[first:]); err != nil {
		return err
	}
	r.selectAll()
	return file.Holds(r.offset, int64(Size(r.DType, r.Shape)))
}

// valueOf returns what follows a key of the header, which is a Python dict.
func valueOf(header, key string) string {
	_, rest, _ := strings.Cut(header, key)
	return strings.TrimLeft(rest, `'": `)
}

func (r *Reader) parseNPYHeader(header string) error {
	malformed := func() error { return fmt.Errorf("the header is malformed: %.200q", strings.TrimSpace(header)) }
	description := valueOf(header, "descr")
	end := strings.IndexAny(description, `'"`)
	if end < 0 {
		return malformed()
	}
	var known bool
	if r.DType, known = npyTypes[strings.TrimLeft(description[:end], "<>|=")]; !known {
		if description[0] == '[' {
			return errors.New("the array is structured, and only real numbers and booleans can be read")
		}
		return fmt.Errorf("the array has the type %.20q, and only real numbers and booleans can be read", description[:end])
	}
	order := valueOf(header, "fortran_order")
	r.bigEndian, r.fortran = description[0] == '>', strings.HasPrefix(order, "True")
	extents, opened := strings.CutPrefix(valueOf(header, "shape"), "(")
	extents, _, closed := strings.Cut(extents, ")")
	if !opened || !closed || !r.fortran && !strings.HasPrefix(order, "False") {
		return malformed()
	}
	r.Shape = r.Shape[:0]
	for extents = strings.TrimSpace(extents); extents != ""; extents = strings.TrimSpace(extents) {
		var digits string
		digits, extents, _ = strings.Cut(extents, ",")
		// Python 2 wrote an L after long integers.
		extent, err := strconv.ParseUint(strings.TrimRight(digits, "L "), 10, 48)
		if err != nil || len(r.Shape) == maxRank {
			return malformed()
		}
		r.Shape = append(r.Shape, int(extent))
	}
	return nil
}
