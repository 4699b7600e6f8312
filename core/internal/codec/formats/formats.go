// Package formats recognises and decodes the image formats other than JPEG.
package formats

import (
	"bytes"
	"errors"
	"fmt"

	"godali/core/internal/codec/raster"
)

// Format is a kind of image file.
type Format struct {
	name    string
	matches func(data []byte) bool
	peek    func(data []byte) (raster.Info, error)
	decode  func(data []byte, info raster.Info) (*raster.Image, error)
}

var all = []Format{
	{"PNG", startsWith("\x89PNG\r\n\x1a\n"), peekPNG, libpng.decode},
	{"WebP", isWebP, peekWebP, libwebp.decode},
	{"TIFF", startsWith("II*\x00", "MM\x00*", "II+\x00", "MM\x00+"), libtiff.peek, libtiff.decode},
	{"GIF", startsWith("GIF87a", "GIF89a"), giflib.peek, giflib.decode},
	{"JPEG 2000", startsWith("\x00\x00\x00\x0cjP  \r\n\x87\n", "\xff\x4f\xff\x51"), peekJPEG2000, openjpeg.decode},
	{"BMP", startsWith("BM"), peekBMP, decodeBMP},
	{"PNM", startsWith("P1", "P2", "P3", "P4", "P5", "P6"), peekPNM, decodePNM},
}

func startsWith(signatures ...string) func([]byte) bool {
	return func(data []byte) bool {
		for _, signature := range signatures {
			if bytes.HasPrefix(data, []byte(signature)) {
				return true
			}
		}
		return false
	}
}

// Recognize returns the format of a file's content, or nil.
func Recognize(data []byte) *Format {
	for i := range all {
		if all[i].matches(data) {
			return &all[i]
		}
	}
	return nil
}

// Peek reads a file's header.
func (f *Format) Peek(data []byte) (raster.Info, error) {
	info, err := f.peek(data)
	return info, f.explain(err)
}

// Decode returns all of the image that Peek has described. The caller frees it.
func (f *Format) Decode(data []byte, info raster.Info) (*raster.Image, error) {
	image, err := f.decode(data, info)
	if err != nil && image != nil {
		image.Free()
		image = nil
	}
	return image, f.explain(err)
}

func (f *Format) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot decode the %s file: %w", f.name, err)
}

var errTruncated = errors.New("it ends before the last pixel")
