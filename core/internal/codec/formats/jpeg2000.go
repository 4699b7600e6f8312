package formats

import (
	"encoding/binary"
	"errors"

	"godali/core/internal/codec/raster"
)

// peekJPEG2000 counts the tiles itself, as OpenJPEG leaves missing ones black without a word.
func peekJPEG2000(data []byte) (raster.Info, error) {
	if lacksTiles(codeStream(data)) {
		return raster.Info{}, errors.New("it ends before the last tile")
	}
	return openjpeg.peek(data)
}

// codeStream returns a file from the start of its code stream on, or nothing.
func codeStream(data []byte) []byte {
	for boxed := data[0] == 0; boxed; {
		if len(data) < 16 {
			return nil
		}
		size, header := uint64(binary.BigEndian.Uint32(data)), uint64(8)
		if size == 1 {
			size, header = binary.BigEndian.Uint64(data[8:]), 16
		}
		if string(data[4:8]) == "jp2c" {
			return data[header:]
		}
		if size < header || size > uint64(len(data)) {
			return nil
		}
		data = data[size:]
	}
	return data
}

// lacksTiles leaves a stream whose size cannot be read to OpenJPEG.
func lacksTiles(stream []byte) bool {
	const sizeBytes, startOfTile, tileHeaderBytes = 40, 0xFF90, 12
	if len(stream) < sizeBytes {
		return false
	}
	short := func(at int) int { return int(binary.BigEndian.Uint16(stream[at:])) }
	long := func(at int) int { return int(binary.BigEndian.Uint32(stream[at:])) }
	along := func(axis int) float64 {
		extent, tile, origin := long(8+4*axis), max(long(24+4*axis), 1), long(32+4*axis)
		return float64((extent - origin + tile - 1) / tile)
	}
	missing, at := along(0)*along(1), 2
	for at+tileHeaderBytes <= len(stream) && short(at) != startOfTile {
		at += 2 + short(at+2)
	}
	for at+tileHeaderBytes <= len(stream) && short(at) == startOfTile {
		if part := stream[at+10]; part == 0 {
			missing--
		}
		// The last part may give no length.
		at += max(long(at+6), tileHeaderBytes)
	}
	return missing > 0
}
