package formats

import (
	"encoding/binary"

	"godali/core/internal/codec/raster"
)

// peekPNG looks for EXIF data itself, as libpng finds what follows the pixels only by decoding them.
func peekPNG(data []byte) (raster.Info, error) {
	const signatureBytes, framingBytes, bestDeflateRatio = 8, 12, 1032
	info, err := libpng.peek(data)
	if err == nil && info.Width*info.Height/8 > bestDeflateRatio*len(data) {
		return info, errTruncated
	}
	for rest := data[signatureBytes:]; len(rest) >= framingBytes; {
		size := min(int(binary.BigEndian.Uint32(rest)), len(rest)-framingBytes)
		if string(rest[4:8]) == "eXIf" {
			info.Orientation = raster.ExifOrientation(rest[8:][:size])
			break
		}
		rest = rest[framingBytes+size:]
	}
	return info, err
}

func isWebP(data []byte) bool {
	return len(data) >= 12 && string(data[:4]) == "RIFF" && string(data[8:12]) == "WEBP"
}

func peekWebP(data []byte) (raster.Info, error) {
	const signatureBytes, framingBytes = 12, 8
	info, err := libwebp.peek(data)
	for rest := data[signatureBytes:]; len(rest) >= framingBytes; {
		size := min(int(binary.LittleEndian.Uint32(rest[4:])), len(rest)-framingBytes)
		if string(rest[:4]) == "EXIF" {
			info.Orientation = raster.ExifOrientation(rest[framingBytes:][:size])
			break
		}
		rest = rest[min(framingBytes+size+size&1, len(rest)):]
	}
	return info, err
}
