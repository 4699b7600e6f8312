package raster

import (
	"bytes"
	"encoding/binary"

	"godali/core/internal/op"
)

// Orientation says how stored pixels are shown: they are mirrored, and then transposed.
type Orientation uint8

// The parts of an Orientation. Zero is upright.
const (
	MirrorX Orientation = 1 << iota
	MirrorY
	Transpose
)

// OrientationOf converts the value of the TIFF and EXIF tag. An unknown one counts as upright.
func OrientationOf(tag int) Orientation {
	all := [...]Orientation{2: MirrorX, 3: MirrorX | MirrorY, 4: MirrorY,
		5: Transpose, 6: MirrorY | Transpose, 7: MirrorX | MirrorY | Transpose, 8: MirrorX | Transpose}
	if tag < 0 || tag >= len(all) {
		return 0
	}
	return all[tag]
}

// ExifPrefix starts EXIF data in a JPEG file, and may do so in others.
const ExifPrefix = "Exif\x00\x00"

// ExifOrientation finds the orientation in EXIF data. Data that is damaged counts as upright.
func ExifOrientation(exif []byte) Orientation {
	const orientationTag, shortType, longType, entryBytes = 0x112, 3, 4, 12
	exif = bytes.TrimPrefix(exif, []byte(ExifPrefix))
	if len(exif) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.LittleEndian
	if exif[0] == 'M' {
		order = binary.BigEndian
	}
	directory := int(order.Uint32(exif[4:]))
	if order.Uint16(exif[2:]) != 42 || directory+2 > len(exif) {
		return 0
	}
	entries := exif[directory+2:]
	for range min(int(order.Uint16(exif[directory:])), len(entries)/entryBytes) {
		switch kind := order.Uint16(entries[2:]); {
		case order.Uint16(entries) != orientationTag:
		case kind == shortType:
			return OrientationOf(int(order.Uint16(entries[8:])))
		case kind == longType:
			return OrientationOf(int(order.Uint32(entries[8:])))
		}
		entries = entries[entryBytes:]
	}
	return 0
}

// Shown returns the whole image as it is shown.
func (i Info) Shown() op.Region {
	if i.Orientation&Transpose != 0 {
		return op.Region{Height: i.Width, Width: i.Height}
	}
	return op.Region{Height: i.Height, Width: i.Width}
}

// Stored returns where a region of the shown image lies in the stored one.
func (i Info) Stored(region op.Region) op.Region {
	if i.Orientation&Transpose != 0 {
		region = op.Region{Y: region.X, X: region.Y, Height: region.Width, Width: region.Height}
	}
	if i.Orientation&MirrorX != 0 {
		region.X = i.Width - region.X - region.Width
	}
	if i.Orientation&MirrorY != 0 {
		region.Y = i.Height - region.Y - region.Height
	}
	return region
}

// walk returns the stored pixel of a shown region's first one, and the steps to its neighbours on
// the right and below.
func (i Info) walk(region op.Region) (first, right, down int) {
	corner := i.Stored(op.Region{Y: region.Y, X: region.X, Height: 1, Width: 1})
	right, down = 1, i.Width
	if i.Orientation&MirrorX != 0 {
		right = -right
	}
	if i.Orientation&MirrorY != 0 {
		down = -down
	}
	if i.Orientation&Transpose != 0 {
		right, down = down, right
	}
	return corner.Y*i.Width + corner.X, right, down
}
