package jpeg

/*
#cgo LDFLAGS: -ljpeg
#cgo noescape decode_jpeg
#cgo nocallback decode_jpeg
#include "libjpeg.h"
*/
import "C"

import (
	"bytes"
	"fmt"
	"unsafe"

	"godali/core/internal/op"
)

// Decode writes a region of a parsed file as op.RGB, op.BGR, op.Gray or op.YCbCr.
// Whether it fails does not depend on the region.
func Decode(data []byte, header *Header, region op.Region, imageType int, output []byte) error {
	request := C.decode_request{image_width: C.int(header.Width), image_height: C.int(header.Height),
		x: C.int(region.X), y: C.int(region.Y), width: C.int(region.Width), height: C.int(region.Height),
		format: formats[imageType]}
	if header.Plain {
		request.plain = 1
	}
	var message [C.DECODE_MESSAGE_BYTES]byte
	switch C.decode_jpeg((*C.uint8_t)(unsafe.SliceData(data)), C.size_t(len(data)), request,
		(*C.uint8_t)(unsafe.SliceData(output)), (*C.char)(unsafe.Pointer(&message))) {
	case C.DECODE_OK:
		return nil
	case C.DECODE_TRUNCATED:
		return ErrTruncated
	}
	return fmt.Errorf("the JPEG file is damaged or of an unsupported kind: %s", string(message[:bytes.IndexByte(message[:], 0)]))
}

var formats = [...]C.int{op.RGB: C.DECODE_RGB, op.BGR: C.DECODE_BGR, op.Gray: C.DECODE_GRAY, op.YCbCr: C.DECODE_YCBCR}
