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
	"math"
	"unsafe"

	"godali/core/internal/codec/raster"
	"godali/core/internal/op"
	"godali/core/tensor"
)

// Decode writes a region of a parsed file that is not Deep as op.RGB, op.BGR, op.Gray or op.YCbCr.
// Whether it fails does not depend on the region.
func Decode(data []byte, header *Header, region op.Region, imageType int, output []byte) error {
	request := C.decode_request{image_width: C.int(header.Width), image_height: C.int(header.Height),
		x: C.int(region.X), y: C.int(region.Y), width: C.int(region.Width), height: C.int(region.Height),
		format: formats[imageType]}
	if header.Plain {
		request.plain = 1
	}
	return call(data, request, output)
}

// DecodeDeep returns all of a Deep file, which the caller frees.
func DecodeDeep(data []byte, header *Header) (*raster.Image, error) {
	dtype := tensor.Uint8
	if header.precision > 8 {
		dtype = tensor.Uint16
	}
	image, err := raster.New(header.Info(), dtype)
	if err != nil {
		return nil, err
	}
	image.Max = math.Ldexp(1, int(header.precision)) - 1
	request := C.decode_request{image_width: C.int(header.Width), image_height: C.int(header.Height),
		precision: C.int(header.precision), channels: C.int(image.Channels), format: C.DECODE_DEEP}
	if err := call(data, request, image.Samples); err != nil {
		image.Free()
		return nil, err
	}
	return image, nil
}

func call(data []byte, request C.decode_request, output []byte) error {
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
