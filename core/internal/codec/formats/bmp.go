package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"godali/core/internal/codec/raster"
	"godali/core/tensor"
)

// The compressions of a BMP file.
const (
	bmpPlain = iota
	bmpRuns8
	bmpRuns4
	bmpMasks
	bmpAlphaMasks = 6
)

type bmp struct {
	raster.Info
	depth, compression, rowBytes int
	topDown                      bool
	masks                        [4]uint32
	colors                       [256][4]uint8
	pixels                       []byte
}

func openBMP(data []byte) (*bmp, error) {
	const fileHeader, oldHeader, header = 14, 12, 40
	var fields [fileHeader + header + 16]byte
	copy(fields[:], data)
	short := func(at int) int { return int(binary.LittleEndian.Uint16(fields[at:])) }
	long := func(at int) int { return int(binary.LittleEndian.Uint32(fields[at:])) }
	offset, size := long(10), long(fileHeader)
	if size != oldHeader && size < header || fileHeader+size > len(data) {
		return nil, errors.New("its header is damaged or cut short")
	}
	b, entryBytes, used := &bmp{}, 3, 0
	if b.Width, b.Height, b.depth = short(18), short(20), short(24); size != oldHeader {
		height := int(int32(long(22)))
		b.Width, b.Height, b.topDown = int(int32(long(18))), max(height, -height), height < 0
		b.depth, b.compression, entryBytes, used = short(28), long(30), 4, long(46)
	}
	b.Channels, b.Palette, b.rowBytes = 3, b.depth <= 8, (b.Width*b.depth+31)/32*4
	switch {
	case b.compression == bmpPlain && b.depth == 16:
		b.masks = [4]uint32{0x7C00, 0x3E0, 0x1F}
	case b.compression == bmpPlain && slices.Contains([]int{1, 2, 4, 8, 24, 32}, b.depth):
		b.masks = [4]uint32{0xFF0000, 0xFF00, 0xFF}
	case (b.compression == bmpMasks || b.compression == bmpAlphaMasks) && slices.Contains([]int{16, 24, 32}, b.depth):
		for c := range b.masks {
			b.masks[c] = uint32(long(fileHeader + header + 4*c))
		}
		if b.masks[3] != 0 && (size >= header+16 || b.compression == bmpAlphaMasks) {
			b.Channels = 4
		}
	case b.compression == bmpRuns8 && b.depth == 8, b.compression == bmpRuns4 && b.depth == 4:
		b.rowBytes = 0
	default:
		return nil, fmt.Errorf("compression %d with %d bits for each pixel is not supported", b.compression, b.depth)
	}
	if b.Palette {
		if used == 0 || used > 1<<b.depth {
			used = 1 << b.depth
		}
		entries := data[fileHeader+size:]
		b.readPalette(entries[:min(len(entries), used*entryBytes)], entryBytes)
		// Some programs leave the palette out of the offset.
		if offset <= fileHeader+size {
			offset = fileHeader + size + used*entryBytes
		}
	}
	// The last row may lack its padding.
	padding := -((b.Width*b.depth + 7) / 8) & 3
	if offset > len(data) || float64(b.rowBytes)*float64(b.Height) > float64(len(data)-offset+padding) {
		return nil, errTruncated
	}
	b.pixels = data[offset:]
	return b, nil
}

// readPalette counts a palette without colours as grey, which is how BMP stores grey images.
func (b *bmp) readPalette(entries []byte, entryBytes int) {
	b.Channels = 1
	for i := range len(entries) / entryBytes {
		blue, green, red := entries[i*entryBytes], entries[i*entryBytes+1], entries[i*entryBytes+2]
		if b.colors[i] = [4]uint8{red, green, blue}; red != green || green != blue {
			b.Channels = 3
		}
	}
}

func peekBMP(data []byte) (raster.Info, error) {
	b, err := openBMP(data)
	if err != nil {
		return raster.Info{}, err
	}
	return b.Info, nil
}

func decodeBMP(data []byte, info raster.Info) (*raster.Image, error) {
	b, err := openBMP(data)
	if err != nil {
		return nil, err
	}
	image, err := raster.New(info, tensor.Uint8)
	if err != nil {
		return nil, err
	}
	if image.Colors = b.colors; b.rowBytes == 0 {
		return image, b.readRuns(image)
	}
	for y := range b.Height {
		if from, to := b.pixels[y*b.rowBytes:], b.row(image, y); b.Palette {
			for x := range to {
				to[x] = indexAt(from, x, b.depth)
			}
		} else {
			b.readColors(from, to)
		}
	}
	return image, nil
}

// row returns the place of the file's y-th row.
func (b *bmp) row(image *raster.Image, y int) []byte {
	size := len(image.Samples) / b.Height
	if !b.topDown {
		y = b.Height - 1 - y
	}
	return image.Samples[y*size:][:size]
}

func indexAt(packed []byte, x, depth int) uint8 {
	return packed[x*depth/8] << (x * depth % 8) >> (8 - depth)
}

func (b *bmp) readColors(from, to []byte) {
	size := b.depth / 8
	for c, mask := range b.masks[:b.Channels] {
		shift := bits.TrailingZeros32(mask)
		largest := uint64(max(mask>>shift, 1))
		for x := range b.Width {
			if largest == 0xFF && shift%8 == 0 && shift < b.depth {
				to[x*b.Channels+c] = from[x*size+shift/8]
				continue
			}
			var pixel [4]byte
			copy(pixel[:], from[x*size:][:size])
			// Rounding down gives Pillow's values.
			to[x*b.Channels+c] = uint8(uint64(binary.LittleEndian.Uint32(pixel[:])&mask>>shift) * 0xFF / largest)
		}
	}
}

func (b *bmp) readRuns(image *raster.Image) error {
	const endOfRow, endOfImage, jump = 0, 1, 2
	x, y, rest := 0, 0, b.pixels
	put := func(count int, index func(i int) uint8) {
		for i, row := 0, b.row(image, y); i < count && x < b.Width; i, x = i+1, x+1 {
			row[x] = index(i)
		}
	}
	for y < b.Height-1 || y == b.Height-1 && x < b.Width {
		if len(rest) < 2 {
			return errTruncated
		}
		count, code := int(rest[0]), rest[1:2]
		literal := (int(code[0])*b.depth + 15) / 16 * 2
		switch rest = rest[2:]; {
		case count > 0:
			put(count, func(i int) uint8 { return indexAt(code, i%(8/b.depth), b.depth) })
		case code[0] == endOfRow:
			x, y = 0, y+1
		case code[0] == endOfImage:
			return nil
		case len(rest) < literal:
			return errTruncated
		case code[0] == jump:
			x, y, rest = x+int(rest[0]), y+int(rest[1]), rest[2:]
		default:
			put(int(code[0]), func(i int) uint8 { return indexAt(rest, i, b.depth) })
			rest = rest[literal:]
		}
	}
	return nil
}
