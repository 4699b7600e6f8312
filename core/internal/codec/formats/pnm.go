package formats

import (
	"errors"
	"fmt"
	"strings"

	"godali/core/internal/codec/raster"
	"godali/core/tensor"
)

// pnm reads a PBM, PGM or PPM file.
type pnm struct {
	raster.Info
	rest           []byte
	text, bilevel  bool
	largest, count int
	err            error
}

func openPNM(data []byte) (*pnm, error) {
	kind := data[1] - '1'
	p := &pnm{rest: data[2:], text: kind < 3, bilevel: kind%3 == 0, largest: 1}
	p.Width, p.Height, p.Channels = p.number(9), p.number(9), [3]int{1, 1, 3}[kind%3]
	if !p.bilevel {
		p.largest = p.number(9)
	}
	p.count = p.Width * p.Height * p.Channels
	switch {
	case p.err != nil:
		return nil, p.err
	case p.largest < 1 || p.largest > 0xFFFF:
		return nil, fmt.Errorf("its largest value is %d, not one from 1 to 65535", p.largest)
	case p.count/8 > len(p.rest) || len(p.rest) == 0:
		return nil, errTruncated
	}
	return p, nil
}

// number reads up to a given number of digits, after any space and comments.
func (p *pnm) number(digits int) (value int) {
	for inComment := false; len(p.rest) > 0; p.rest = p.rest[1:] {
		next := p.rest[0]
		if inComment = next == '#' || inComment && next != '\n' && next != '\r'; !inComment && strings.IndexByte(" \t\n\v\f\r", next) < 0 {
			break
		}
	}
	read := 0
	for ; read < min(digits, len(p.rest)) && p.rest[read]-'0' <= 9; read++ {
		value = 10*value + int(p.rest[read]-'0')
	}
	switch {
	case read > 0 || p.err != nil:
	case len(p.rest) == 0:
		p.err = errTruncated
	default:
		p.err = fmt.Errorf("it has %q where a number belongs", p.rest[0])
	}
	p.rest = p.rest[read:]
	return value
}

func peekPNM(data []byte) (raster.Info, error) {
	p, err := openPNM(data)
	if err != nil {
		return raster.Info{}, err
	}
	return p.Info, nil
}

func decodePNM(data []byte, info raster.Info) (*raster.Image, error) {
	p, err := openPNM(data)
	if err != nil {
		return nil, err
	}
	dtype := tensor.Uint8
	if p.largest > 0xFF {
		dtype = tensor.Uint16
	}
	image, err := raster.New(info, dtype)
	if err != nil {
		return nil, err
	}
	if image.Max = float64(p.largest); dtype == tensor.Uint16 {
		return image, readPNM(p, raster.View[uint16](image), 2)
	}
	return image, readPNM(p, image.Samples, 1)
}

func readPNM[T uint8 | uint16](p *pnm, samples []T, size int) error {
	// One character of white space ends the header.
	packed, rowBytes := p.rest[1:], p.Width*p.Channels*size
	if p.bilevel {
		rowBytes = (p.Width + 7) / 8
	}
	if !p.text && len(packed) < rowBytes*p.Height {
		return errTruncated
	}
	for i := range samples {
		var value int
		switch {
		case p.text && p.bilevel:
			value = 1 - p.number(1)
		case p.text:
			value = p.number(9)
		case p.bilevel:
			x := i % p.Width
			value = int(^packed[i/p.Width*rowBytes+x/8] >> (7 - x%8) & 1)
		case size == 2:
			value = int(packed[2*i])<<8 | int(packed[2*i+1])
		default:
			value = int(packed[i])
		}
		if p.err != nil {
			return p.err
		}
		if value < 0 || value > p.largest {
			return errors.New("a value is above the largest that its header allows")
		}
		samples[i] = T(value)
	}
	return nil
}
