package raster

import (
	"errors"
	"fmt"
	"unsafe"

	"godali/core/internal/op"
	"godali/core/tensor"
)

// Indices is an image type beside those of op: the stored values of a palette or a grey image, unscaled.
const Indices = -1

// Target is the kind of pixels that a user asks for.
type Target struct {
	ImageType int
	DType     tensor.DType
}

// Channels is the channels that an image has in the target.
func (t Target) Channels(info Info) int {
	switch t.ImageType {
	case op.AnyData:
		return info.Channels
	case op.Gray, Indices:
		return 1
	}
	return 3
}

// Render writes a region of the image as it is shown. Values are scaled to the target's range.
func (m *Image) Render(region op.Region, target Target, output []byte) error {
	image := *m
	if target.ImageType == Indices {
		switch {
		case m.Palette:
			image.Palette, image.Channels = false, 1
		case m.Channels > 2:
			return errors.New("the image has neither a palette nor grey values, so it has no indices")
		case m.Max > fullScale[target.DType] && fullScale[target.DType] > 1:
			return fmt.Errorf("the image's values go up to %.0f, which %v cannot hold", m.Max, target.DType)
		}
		image.Max, image.Signed, target.ImageType = fullScale[target.DType], false, op.Gray
	}
	if len(output) == 0 {
		return nil
	}
	if image.DType == tensor.Uint8 && target.DType == tensor.Uint8 && image.Max == 255 {
		image.renderBytes(region, target, output)
	} else {
		image.renderNumbers(region, target, output)
	}
	return nil
}

func (m *Image) renderBytes(region op.Region, target Target, output []byte) {
	first, right, down := m.walk(region)
	row, size := make([]byte, region.Width*m.Channels), len(output)/region.Height
	for y := range region.Height {
		pixels, start := row, first+y*down
		if right == 1 && !m.Palette {
			pixels = m.Samples[start*m.Channels:][:len(row)]
		} else {
			gather[uint8](m, row, start, right)
		}
		convertRow(output[y*size:][:size], pixels, m.Channels, target.ImageType, grayOfBytes, ycbcrOfBytes)
	}
}

func (m *Image) renderNumbers(region op.Region, target Target, output []byte) {
	first, right, down := m.walk(region)
	row, converted := make([]float64, region.Width*m.Channels), make([]float64, region.Width*target.Channels(m.Info))
	scale, lowest, span := fullScale[target.DType], 0.0, m.Max
	if m.Signed && scale > 1 && !isSigned(target.DType) {
		lowest, span = -m.Max-1, 2*m.Max+1
	}
	// DALI's limited range, in the target's scale.
	ycbcr := func(r, g, b float64) (y, cb, cr float64) {
		return 16.0/255*scale + 0.256788*r + 0.504129*g + 0.097906*b,
			128.0/255*scale - 0.148223*r - 0.290993*g + 0.439216*b,
			128.0/255*scale + 0.439216*r - 0.367788*g - 0.071427*b
	}
	gray := func(r, g, b float64) float64 { return 0.299*r + 0.587*g + 0.114*b }
	read, store := gatherers[m.DType], op.StoreFor(target.DType)
	for y := range region.Height {
		read(m, row, first+y*down, right)
		for i, value := range row {
			row[i] = (value - lowest) * scale / span
		}
		convertRow(converted, row, m.Channels, target.ImageType, gray, ycbcr)
		for i, value := range converted {
			store(uintptr(unsafe.Pointer(&output[0])), y*len(converted)+i, value)
		}
	}
}

type sample interface {
	uint8 | uint16 | uint32 | int8 | int16 | int32 | float32 | float64
}

var gatherers = map[tensor.DType]func(*Image, []float64, int, int){
	tensor.Uint8: gather[uint8, float64], tensor.Uint16: gather[uint16, float64], tensor.Uint32: gather[uint32, float64],
	tensor.Int8: gather[int8, float64], tensor.Int16: gather[int16, float64], tensor.Int32: gather[int32, float64],
	tensor.Float32: gather[float32, float64], tensor.Float64: gather[float64, float64],
}

// View returns an image's samples as elements of their type.
func View[T sample](m *Image) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&m.Samples[0])), len(m.Samples)/m.DType.Size())
}

// gather fills a row with the pixels at start, start+step and so on.
func gather[Stored, T sample](m *Image, row []T, start, step int) {
	samples, channels := View[Stored](m), m.Channels
	for at := 0; at < len(row); at, start = at+channels, start+step {
		if m.Palette {
			for c, value := range m.Colors[m.Samples[start]][:channels] {
				row[at+c] = T(value)
			}
			continue
		}
		for c, value := range samples[start*channels:][:channels] {
			row[at+c] = T(value)
		}
	}
}

func convertRow[T sample](to, from []T, channels, imageType int, gray func(r, g, b T) T, ycbcr func(r, g, b T) (T, T, T)) {
	if imageType == op.AnyData || len(to) == len(from) && (imageType == op.RGB || imageType == op.Gray) {
		copy(to, from)
		return
	}
	for x := range len(from) / channels {
		pixel := from[x*channels:]
		r, g, b := pixel[0], pixel[0], pixel[0]
		if channels >= 3 {
			g, b = pixel[1], pixel[2]
		}
		switch {
		case imageType == op.Gray && channels < 3:
			to[x] = r
		case imageType == op.Gray:
			to[x] = gray(r, g, b)
		case imageType == op.RGB:
			to[3*x], to[3*x+1], to[3*x+2] = r, g, b
		case imageType == op.BGR:
			to[3*x], to[3*x+1], to[3*x+2] = b, g, r
		default:
			to[3*x], to[3*x+1], to[3*x+2] = ycbcr(r, g, b)
		}
	}
}

// These two round as the JPEG decoders do.

func grayOfBytes(r, g, b uint8) uint8 { return weigh(r, g, b, 19595, 38470, 7471) }

func ycbcrOfBytes(r, g, b uint8) (y, cb, cr uint8) {
	return 16 + weigh(r, g, b, 16829, 33039, 6416), 128 + weigh(r, g, b, -9714, -19070, 28784),
		128 + weigh(r, g, b, 28784, -24103, -4681)
}

func weigh(r, g, b uint8, red, green, blue int) uint8 {
	return uint8((red*int(r) + green*int(g) + blue*int(b) + 1<<15) >> 16)
}
