// Package raster holds a decoded image as its file stores it, and turns it into what was asked for.
package raster

// #include <stdlib.h>
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"godali/core/tensor"
)

// The limits of an image that is decoded.
const (
	MaxPixels = 1 << 30
	MaxBytes  = 1 << 33
)

// Info is what a file's header says.
type Info struct {
	// Width and Height are those of the stored pixels, before Orientation is applied.
	Width, Height int
	// Channels is 1 or 2 for grey and 3 or more for colours, after which come alpha and extra
	// channels. With a palette it is that of the palette's colours.
	Channels    int
	Palette     bool
	Orientation Orientation
}

// Check refuses an image before memory is taken for it.
func (i Info) Check(bytesPerSample int) error {
	pixels := float64(i.Width) * float64(i.Height)
	switch {
	case i.Width < 1 || i.Height < 1 || i.Channels < 1:
		return fmt.Errorf("the header gives an empty image: %d x %d x %d", i.Height, i.Width, i.Channels)
	case pixels > MaxPixels:
		return fmt.Errorf("the image has %d x %d pixels, more than the limit of %d", i.Height, i.Width, MaxPixels)
	case pixels*float64(i.Channels*bytesPerSample) > MaxBytes:
		return fmt.Errorf("the image has %d x %d x %d samples, more than the limit of %d bytes", i.Height, i.Width, i.Channels, MaxBytes)
	}
	return nil
}

// Image is the stored samples, interleaved, row after row. With a palette they are 8-bit indices.
type Image struct {
	Info
	DType tensor.DType
	// Max is the value of full intensity. Signed samples go down to -Max-1.
	Max    float64
	Signed bool
	Colors [256][4]uint8
	// Samples starts as zeros. It is not on the Go heap, where running short would end the process.
	Samples []byte
}

// New returns an image whose samples use all bits of their type. The caller frees it.
func New(info Info, dtype tensor.DType) (*Image, error) {
	if err := info.Check(dtype.Size()); err != nil {
		return nil, err
	}
	image := &Image{Info: info, DType: dtype, Max: fullScale[dtype], Signed: isSigned(dtype)}
	size := info.Width * info.Height * image.stored() * dtype.Size()
	memory := C.calloc(C.size_t(size), 1)
	if memory == nil {
		return nil, errors.New("there is not enough memory to decode the image")
	}
	image.Samples = unsafe.Slice((*byte)(memory), size)
	return image, nil
}

// Free releases the samples.
func (m *Image) Free() { C.free(unsafe.Pointer(unsafe.SliceData(m.Samples))) }

// stored is the samples for each pixel.
func (m *Image) stored() int {
	if m.Palette {
		return 1
	}
	return m.Channels
}

var fullScale = map[tensor.DType]float64{
	tensor.Uint8: 1<<8 - 1, tensor.Uint16: 1<<16 - 1, tensor.Uint32: 1<<32 - 1,
	tensor.Int8: 1<<7 - 1, tensor.Int16: 1<<15 - 1, tensor.Int32: 1<<31 - 1,
	tensor.Float32: 1, tensor.Float64: 1,
}

// Supports reports whether images can be rendered in an element type.
func Supports(dtype tensor.DType) bool { return fullScale[dtype] != 0 }

func isSigned(dtype tensor.DType) bool {
	return dtype == tensor.Int8 || dtype == tensor.Int16 || dtype == tensor.Int32
}
