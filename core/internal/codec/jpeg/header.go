// Package jpeg reads the headers of JPEG files, and decodes them on the CPU with libjpeg-turbo.
package jpeg

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"godali/core/internal/codec/raster"
)

// ErrTruncated is the error of a file whose coded data stops early.
var ErrTruncated = errors.New("the JPEG data ends before the last block")

// Component describes a component of a Plain file.
type Component struct {
	id, quantizer byte
	// H and V are its blocks in an MCU.
	H, V int
	// Quantization is the offset of its table's values, which are 16 bits wide if Wide.
	Quantization int
	Wide         bool
}

// Header is what a file says before its coded data.
type Header struct {
	Width, Height, Components int
	Orientation               raster.Orientation
	// Plain marks a file of the common kind, in which libjpeg-turbo finds no fault before the coded
	// data: 8-bit grey or YCbCr in one sequential Huffman scan, with chroma at full or half resolution.
	// Progressive marks one that differs only in being progressive. Component holds for both kinds,
	// and the fields after it for a Plain file.
	Plain, Progressive bool
	Component          [3]Component
	// Huffman has the offsets of the DC and AC tables of the first component, and then of the others.
	// The last two are zero if all components share theirs.
	Huffman [4]int
	// FirstLongCode is the lowest 16-bit prefix of a code of more than 10 bits, or 1<<16 if there is none.
	FirstLongCode   int
	RestartInterval int
	// Scan is the offset of the coded data.
	Scan int

	frame, precision byte
}

const (
	baselineFrame    = 0xC0
	progressiveFrame = 0xC2
	losslessBits     = 0x03
	huffmanTables    = 0xC4
	arithmeticBit    = 0x08
	firstRestart     = 0xD0
	startOfImage     = 0xD8
	endOfImage       = 0xD9
	startOfScan      = 0xDA
	quantization     = 0xDB
	restarts         = 0xDD
	firstApp         = 0xE0
	exifApp          = 0xE1
	adobeApp         = 0xEE
	lastApp          = 0xEF
	comment          = 0xFE
)

// parser holds what the segments before the scan have said.
type parser struct {
	*Header
	data                 []byte
	unusual              bool
	quantizers           [4]int // offsets of the byte before each table
	huffman              [4]int
	jfif, adobe, adobeYC bool
	exif                 bool
}

// Recognize reports whether a file starts as JPEG files do.
func Recognize(data []byte) bool { return bytes.HasPrefix(data, []byte{0xFF, startOfImage}) }

// Info describes the image that the file decodes to, in which inks have become RGB.
func (h *Header) Info() raster.Info {
	return raster.Info{Width: h.Width, Height: h.Height, Channels: min(h.Components, 3), Orientation: h.Orientation}
}

// Deep reports whether the file needs DecodeDeep: it is lossless, or does not have 8 bits.
func (h *Header) Deep() bool { return h.precision != 8 || h.frame&losslessBits == losslessBits }

// Parse reads a file's header. It fails only if the file's size in pixels cannot be told.
func (h *Header) Parse(data []byte) error {
	*h = Header{FirstLongCode: 1 << 16}
	if !Recognize(data) {
		return errors.New("not a JPEG file")
	}
	p := parser{Header: h, data: data}
	p.readSegments(func(body []byte, start int) int {
		if !p.unusual && p.frame != 0 && (p.Components == 1 || p.isYCbCr()) && p.findQuantization() {
			h.Progressive = h.frame == progressiveFrame
			h.Plain, h.Scan = !h.Progressive && p.readScan(body), start
		}
		return 0
	})
	switch {
	case h.frame == 0:
		return errors.New("the JPEG header is damaged or cut short: it gives no image size")
	case h.Width == 0 || h.Height == 0 || h.Components == 0:
		return fmt.Errorf("the JPEG header gives an empty image: %d x %d x %d", h.Height, h.Width, h.Components)
	}
	return nil
}

// CheckSize refuses a file before memory is taken for pixels that it cannot hold.
func (h *Header) CheckSize(fileBytes int) error {
	// A Huffman code takes at least a bit for each block, and no block covers more than 8 x 32 pixels.
	if h.frame&arithmeticBit == 0 && h.Width*h.Height/256 > 8*fileBytes {
		return ErrTruncated
	}
	return nil
}

// readSegments calls scan with each scan's header and the start of its data, and goes on from the
// offset that it returns, unless that is 0.
func (p *parser) readSegments(scan func(body []byte, start int) int) {
	for at := 2; at > 0 && at+4 <= len(p.data); {
		marker := p.data[at+1]
		switch {
		case p.data[at] != 0xFF || marker == 0xFF || marker == 0:
			at++ // like libjpeg, pass over what is not a marker
			continue
		case marker == endOfImage:
			return
		case marker == 1 || marker >= firstRestart && marker <= startOfImage:
			p.unusual = true
			at += 2
			continue
		}
		length := int(p.data[at+2])<<8 | int(p.data[at+3])
		start, end := at+4, at+2+max(length, 2)
		if end > len(p.data) {
			return
		}
		if marker == startOfScan {
			at = scan(p.data[start:end], end)
			continue
		}
		p.unusual = !p.readSegment(marker, start, p.data[start:end]) || length < 2 || p.unusual
		at = end
	}
}

// readSegment reports whether a Plain file may have the segment.
func (p *parser) readSegment(marker byte, offset int, body []byte) bool {
	switch {
	case marker == huffmanTables:
		return p.readHuffman(offset, body)
	case marker == quantization:
		return p.readQuantization(offset, body)
	case marker == restarts && len(body) == 2:
		p.RestartInterval = int(body[0])<<8 | int(body[1])
		return true
	case marker&0xF0 == baselineFrame && (marker&3 != 0 || marker == baselineFrame):
		return p.frame == 0 && p.readFrame(marker, body)
	case marker == firstApp && len(body) >= 14 && bytes.HasPrefix(body, []byte("JFIF\x00")):
		p.jfif = true
	case marker == exifApp && !p.exif && bytes.HasPrefix(body, []byte(raster.ExifPrefix)):
		p.exif, p.Orientation = true, raster.ExifOrientation(body)
	case marker == adobeApp && len(body) >= 12 && bytes.HasPrefix(body, []byte("Adobe")):
		p.adobe, p.adobeYC = true, body[11] == 1
	}
	return marker == comment || marker >= firstApp && marker <= lastApp
}

func (p *parser) readFrame(marker byte, body []byte) bool {
	const largestSide = 65500 // libjpeg's
	if len(body) < 6 {
		return false
	}
	p.frame, p.precision, p.Components = marker, body[0], int(body[5])
	p.Height, p.Width = int(body[1])<<8|int(body[2]), int(body[3])<<8|int(body[4])
	if marker > progressiveFrame || body[0] != 8 || p.Components != 1 && p.Components != 3 ||
		len(body) != 6+3*p.Components || max(p.Width, p.Height) > largestSide {
		return false
	}
	for i := range p.Components {
		field := body[6+3*i:]
		c := Component{id: field[0], H: int(field[1] >> 4), V: int(field[1] & 15), quantizer: field[2]}
		if min(c.H, c.V) < 1 || max(c.H, c.V) > 2 || c.quantizer > 3 {
			return false
		}
		p.Component[i] = c
	}
	y, cb, cr := &p.Component[0], &p.Component[1], &p.Component[2]
	if p.Components == 1 {
		y.H, y.V = 1, 1 // a lone component is not interleaved
		return true
	}
	return cb.H == cr.H && cb.V == cr.V && cb.H <= y.H && cb.V <= y.V && cb.H*cb.V < 4 &&
		y.id != cb.id && y.id != cr.id && cb.id != cr.id
}

func (p *parser) readQuantization(offset int, body []byte) bool {
	for at := 0; at < len(body); {
		wide, index := int(body[at]>>4), body[at]&15
		if wide > 1 || index > 3 {
			return false
		}
		p.quantizers[index] = offset + at
		if at += 1 + 64<<wide; at > len(body) {
			return false
		}
	}
	return true
}

func (p *parser) readHuffman(offset int, body []byte) bool {
	for at := 0; at < len(body); {
		class, index := int(body[at]>>4), int(body[at]&15)
		if class > 1 || index > 1 || at+17 > len(body) {
			return false
		}
		symbols, nextCode := 0, 0
		for i, count := range body[at+1 : at+17] {
			symbols += int(count)
			if i >= 10 && count > 0 {
				p.FirstLongCode = min(p.FirstLongCode, 2*nextCode<<(15-i))
			}
			// A code of all ones is forbidden, which is what tells padding from data.
			if nextCode = 2*nextCode + int(count); nextCode >= 2<<i {
				return false
			}
		}
		if symbols > 256 || at+17+symbols > len(body) {
			return false
		}
		if class == 0 && symbols > 0 && slices.Max(body[at+17:at+17+symbols]) > 15 {
			return false
		}
		p.huffman[2*class+index] = offset + at + 1
		at += 17 + symbols
	}
	return true
}

func (p *parser) readScan(body []byte) bool {
	count := p.Components
	if len(body) != 4+2*count || int(body[0]) != count {
		return false
	}
	for i := range count {
		c := &p.Component[i]
		dc, ac := body[2+2*i]>>4, body[2+2*i]&15
		if body[1+2*i] != c.id || dc > 1 || ac > 1 || p.huffman[dc] == 0 || p.huffman[2+ac] == 0 {
			return false
		}
		if i == 0 || body[2+2*i] != body[2] {
			p.Huffman[2*min(i, 1)], p.Huffman[2*min(i, 1)+1] = p.huffman[dc], p.huffman[2+ac]
		}
	}
	return count == 1 || body[4] == body[6]
}

// findQuantization reports whether each component's table has been given.
func (p *parser) findQuantization() bool {
	for i := range p.Components {
		c := &p.Component[i]
		table := p.quantizers[c.quantizer]
		if table == 0 {
			return false
		}
		c.Quantization, c.Wide = table+1, p.data[table]>>4 == 1
	}
	return true
}

// isYCbCr follows libjpeg's guess at the colours of three components.
func (p *parser) isYCbCr() bool {
	if p.jfif || p.adobe {
		return p.jfif || p.adobeYC
	}
	return [3]byte{p.Component[0].id, p.Component[1].id, p.Component[2].id} != [3]byte{'R', 'G', 'B'}
}
