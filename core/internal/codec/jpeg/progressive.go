package jpeg

/*
#cgo noescape decode_scan
#cgo nocallback decode_scan
#include "scan.h"
*/
import "C"

import (
	"bytes"
	"slices"
	"sync"

	"golang.org/x/sys/cpu"
)

// Blocks is a rectangle of one component's 8 x 8 blocks, and the address of their coefficients:
// 64 int16 each in zigzag order, which start as zeros.
type Blocks struct {
	X, Y, Wide, High int
	Addr             uintptr
}

const (
	// Encoders write about ten scans. libjpeg-turbo takes a file with more than this.
	mostScans = 64
	// unseen stands for the lowest known bit of a coefficient that no scan has had.
	unseen  = 16
	largest = 13 // shift
)

// progression follows the scans of a Progressive file.
type progression struct {
	parser
	components [3]C.scan_component
	lowestBit  [3][64]byte
	scans      int
	sound      bool
	*workspace
}

type workspace struct {
	nonzero []uint64
	bits    []byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// ReadCoefficients decodes the scans of a Progressive file, several times as fast as libjpeg-turbo
// does. It reports false, leaving the file to that, unless the file is whole and entirely regular.
func ReadCoefficients(data []byte, header *Header, kept [3]Blocks) bool {
	if !cpu.X86.HasBMI2 {
		return false
	}
	p := &progression{parser: parser{Header: new(Header), data: data}, workspace: workspaces.Get().(*workspace)}
	defer workspaces.Put(p.workspace)
	luma, blocks := &header.Component[0], 0
	for i, c := range header.Component[:header.Components] {
		wide, high, k := ceilDiv(header.Width*c.H, 8*luma.H), ceilDiv(header.Height*c.V, 8*luma.V), kept[i]
		p.components[i] = C.scan_component{h: C.int(c.H), v: C.int(c.V), wide: C.int(wide), high: C.int(high),
			x: C.int(k.X), y: C.int(k.Y), kept_wide: C.int(k.Wide), kept_high: C.int(k.High),
			kept: C.uintptr_t(k.Addr), nonzero: C.size_t(blocks)}
		blocks += wide * high
		copy(p.lowestBit[i][:], bytes.Repeat([]byte{unseen}, 64))
	}
	p.nonzero, p.bits = append(p.nonzero[:0], make([]uint64, blocks)...), slices.Grow(p.bits[:0], len(data)+C.SCAN_PADDING)
	p.readSegments(p.decodeScan)
	// A table that changes between scans applies to some components and not to others.
	return p.sound && p.findQuantization() && p.Component == header.Component
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// decodeScan returns where the next segment starts, or 0 after the last scan or an irregular one.
func (p *progression) decodeScan(body []byte, start int) int {
	scan, ok := p.readProgressiveScan(body)
	if p.scans++; !ok || p.unusual || p.scans > mostScans {
		return 0
	}
	end := int(C.decode_scan((*C.uint8_t)(&p.data[0]), C.size_t(len(p.data)), C.size_t(start), &scan,
		(*C.uint64_t)(&p.nonzero[0]), (*C.uint8_t)(&p.bits[:1][0])))
	if end > 0 && p.data[end+1] == endOfImage {
		p.sound = p.lowestBit == [3][64]byte{}
		return 0
	}
	return end
}

// readProgressiveScan checks a scan's header, and that it continues where the earlier ones stopped.
func (p *progression) readProgressiveScan(body []byte) (scan C.scan_request, ok bool) {
	if len(body) < 6 || len(body) != 4+2*int(body[0]) || int(body[0]) > p.Components {
		return scan, false
	}
	count, tail := int(body[0]), body[len(body)-3:]
	first, last, known, shift := int(tail[0]), int(tail[1]), tail[2]>>4, tail[2]&15
	if first > last || last > 63 || first == 0 && last > 0 || first > 0 && count > 1 ||
		shift > largest || known != 0 && known != shift+1 {
		return scan, false
	}
	luma := &p.Component[0]
	scan = C.scan_request{components: C.int(count), first: C.int(first), last: C.int(last), refines: C.int(known),
		shift: C.int(shift), restart_interval: C.int(p.RestartInterval),
		mcus_wide: C.int(ceilDiv(p.Width, 8*luma.H)), mcus_high: C.int(ceilDiv(p.Height, 8*luma.V))}
	if known == 0 {
		known = unseen
	}
	for n, previous := 0, -1; n < count; n++ {
		i := slices.IndexFunc(p.Component[:p.Components], func(c Component) bool { return c.id == body[1+2*n] })
		if i <= previous || first > 0 && p.lowestBit[i][0] == unseen {
			return scan, false
		}
		for k := first; k <= last; k++ {
			if p.lowestBit[i][k] != known {
				return scan, false
			}
			p.lowestBit[i][k] = shift
		}
		c := p.components[i]
		if count == 1 {
			c.h, c.v, scan.mcus_wide, scan.mcus_high = 1, 1, c.wide, c.high
		}
		// Refining DC values takes no table.
		if class, index := 0, body[2+2*n]>>4; first > 0 || known == unseen {
			if first > 0 {
				class, index = 2, body[2+2*n]&15
			}
			if index > 1 || p.huffman[class+int(index)] == 0 {
				return scan, false
			}
			c.huffman = C.size_t(p.huffman[class+int(index)])
		}
		scan.component[n], previous = c, i
	}
	return scan, true
}
