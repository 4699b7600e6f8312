package formats

/*
#cgo LDFLAGS: -lpng16 -lopenjp2 -lz -lm -ldl
#include "native.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"unsafe"

	"godali/core/internal/codec/raster"
	"godali/core/tensor"
)

// library reads a format through its reference library.
type library struct {
	load func() error
	read func(*C.uint8_t, C.size_t, *C.native_image) C.bool
}

var (
	libpng = library{linked,
		func(data *C.uint8_t, size C.size_t, to *C.native_image) C.bool { return C.read_png(data, size, to) }}
	openjpeg = library{linked,
		func(data *C.uint8_t, size C.size_t, to *C.native_image) C.bool {
			return C.read_jpeg2000(data, size, to)
		}}
	libtiff = library{onFirstUse(func() *C.char { return C.load_tiff() }),
		func(data *C.uint8_t, size C.size_t, to *C.native_image) C.bool { return C.read_tiff(data, size, to) }}
	libwebp = library{onFirstUse(func() *C.char { return C.load_webp() }),
		func(data *C.uint8_t, size C.size_t, to *C.native_image) C.bool { return C.read_webp(data, size, to) }}
	giflib = library{onFirstUse(func() *C.char { return C.load_gif() }),
		func(data *C.uint8_t, size C.size_t, to *C.native_image) C.bool { return C.read_gif(data, size, to) }}
)

func linked() error { return nil }

// ErrNoLibrary is wrapped by the error of a format whose library is missing, which is no fault of the file.
var ErrNoLibrary = errors.New(`the folder "codecs" that comes with libgodali.so cannot be loaded`)

func onFirstUse(load func() *C.char) func() error {
	return sync.OnceValue(func() error {
		if cause := load(); cause != nil {
			return fmt.Errorf("%w: %s", ErrNoLibrary, C.GoString(cause))
		}
		return nil
	})
}

func (l library) call(data, samples []byte) (*C.native_image, error) {
	if err := l.load(); err != nil {
		return nil, err
	}
	image := &C.native_image{samples: (*C.uint8_t)(unsafe.SliceData(samples)), size: C.size_t(len(samples))}
	if !l.read((*C.uint8_t)(unsafe.SliceData(data)), C.size_t(len(data)), image) {
		return nil, errors.New(C.GoString(&image.error[0]))
	}
	return image, nil
}

func (l library) peek(data []byte) (raster.Info, error) {
	found, err := l.call(data, nil)
	if err != nil {
		return raster.Info{}, err
	}
	return raster.Info{Width: int(found.width), Height: int(found.height), Channels: int(found.channels),
		Palette: bool(found.palette), Orientation: raster.OrientationOf(int(found.orientation))}, nil
}

// sampleTypes has the element type by kind and by size in bytes.
var sampleTypes = map[[2]int]tensor.DType{
	{C.UNSIGNED_SAMPLES, 1}: tensor.Uint8, {C.UNSIGNED_SAMPLES, 2}: tensor.Uint16, {C.UNSIGNED_SAMPLES, 4}: tensor.Uint32,
	{C.SIGNED_SAMPLES, 1}: tensor.Int8, {C.SIGNED_SAMPLES, 2}: tensor.Int16, {C.SIGNED_SAMPLES, 4}: tensor.Int32,
	{C.FLOAT_SAMPLES, 4}: tensor.Float32, {C.FLOAT_SAMPLES, 8}: tensor.Float64,
}

func (l library) decode(data []byte, info raster.Info) (*raster.Image, error) {
	found, err := l.call(data, nil)
	if err != nil {
		return nil, err
	}
	size := (int(found.bits) + 7) / 8
	if size == 3 {
		size = 4
	}
	dtype, known := sampleTypes[[2]int{int(found.kind), size}]
	if !known {
		return nil, fmt.Errorf("its kind of %d-bit samples is not supported", found.bits)
	}
	image, err := raster.New(info, dtype)
	if err != nil {
		return nil, err
	}
	if found, err = l.call(data, image.Samples); err != nil {
		return image, err
	}
	image.Colors = *(*[256][4]uint8)(unsafe.Pointer(&found.colors))
	switch {
	case found.kind == C.SIGNED_SAMPLES:
		image.Max = max(math.Ldexp(1, int(found.bits)-1)-1, 1)
	case found.kind == C.UNSIGNED_SAMPLES && !info.Palette:
		image.Max = math.Ldexp(1, int(found.bits)) - 1
	}
	return image, nil
}
