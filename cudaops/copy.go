package cudaops

// #include "copy.h"
import "C"

import (
	"bytes"
	"math"

	"godali/internal/device"
)

var copyKernel = newKernel("copy", &C.godali_kernel_strided_copy)

// Copier collects copies and fills for one launch. They run in no order, so none may write where
// another reads, or writes other values.
type Copier struct {
	boxes []C.godali_copy
	// fills lists the boxes whose source is an offset in patterns.
	fills       []int
	patterns    []byte
	lastPattern int
	err         error
}

// Fill is what padding holds: one element, or one for each index of the dimension Dim.
type Fill struct {
	Elements []byte
	Dim      int
}

// Narrow returns the fill for the same part of a view, whose elements have the given size.
func (f Fill) Narrow(dim, start, count, size int) Fill {
	if dim == f.Dim && len(f.Elements) > size {
		f.Elements = f.Elements[start*size : (start+count)*size]
	}
	return f
}

const widestUnit = 16

// Copy copies between views of the target's extents.
func (c *Copier) Copy(target, source View) {
	type dim struct{ extent, source, target int }
	var room [MaxViewRank + 1]dim
	dims, unit, cells := room[:0], target.Size, 1
	for d := target.Rank - 1; d >= 0; d-- {
		next, last := dim{target.Extents[d], source.Strides[d], target.Strides[d]}, &room[max(len(dims)-1, 0)]
		switch {
		case next.extent == 0:
			return
		case next.extent == 1:
		case len(dims) > 0 && next.source == last.source*last.extent && next.target == last.target*last.extent:
			last.extent *= next.extent
		default:
			dims = append(dims, next)
		}
	}
	if inner := &room[0]; inner.source == unit && inner.target == unit {
		alignment := int(source.Addr|target.Addr) | inner.extent*unit | widestUnit
		for _, outer := range dims[1:] {
			alignment |= outer.source | outer.target
		}
		wider := alignment & -alignment
		*inner, unit = dim{inner.extent * unit / wider, wider, wider}, wider
	}
	describe := func(d dim) C.godali_copy_dim {
		return C.godali_copy_dim{extent: C.uint32_t(max(d.extent, 1)),
			source_stride: C.int64_t(d.source), target_stride: C.int64_t(d.target)}
	}
	box := C.godali_copy{source: C.uint64_t(source.Addr), target: C.uint64_t(target.Addr), unit: C.uint32_t(unit)}
	box.cell.extent, box.dims[0].extent = 1, 1
	if len(dims) > 1 && dims[0].extent <= C.GODALI_COPY_CELL {
		box.cell, dims = describe(dims[0]), dims[1:]
	}
	for d, each := range dims {
		box.dims[d], cells = describe(each), cells*each.extent
	}
	if cells > math.MaxInt32 {
		whole := target
		c.err = errTooManyElements(whole.Extents[:whole.Rank])
	}
	box.rank, box.cells = C.uint32_t(len(dims)), C.uint32_t(cells)
	c.boxes = append(c.boxes, box)
}

// Fill writes the fill all over a view.
func (c *Copier) Fill(target View, fill Fill) {
	if !bytes.Equal(c.patterns[c.lastPattern:], fill.Elements) {
		c.patterns = append(c.patterns, make([]byte, -len(c.patterns)&(widestUnit-1))...)
		c.lastPattern, c.patterns = len(c.patterns), append(c.patterns, fill.Elements...)
	}
	source, index := View{Addr: uintptr(c.lastPattern)}, len(c.boxes)
	if len(fill.Elements) > target.Size {
		source.Strides[fill.Dim] = target.Size
	}
	if c.Copy(target, source); len(c.boxes) > index {
		c.fills = append(c.fills, index)
	}
}

// Window gives the target the part of the source that starts at anchor, and the fill where that
// reaches outside the source.
func (c *Copier) Window(target, source View, anchor []int, fill Fill) {
	narrowed := func(d, from, to int) (View, Fill) {
		return target.Narrow(d, from, to-from), fill.Narrow(d, from, to-from, target.Size)
	}
	for d, start := range anchor {
		extent := target.Extents[d]
		from, to := min(max(-start, 0), extent), min(max(source.Extents[d]-start, 0), extent)
		if from > 0 {
			c.Fill(narrowed(d, 0, from))
		}
		if to < extent {
			c.Fill(narrowed(d, to, extent))
		}
		target, fill = narrowed(d, from, to)
		source = source.Narrow(d, start+from, to-from)
	}
	c.Copy(target, source)
}

// Launch queues what has been collected, and empties the copier.
func (c *Copier) Launch(queue device.Queue) error {
	defer func() { *c = Copier{} }()
	if c.err != nil || len(c.boxes) == 0 {
		return c.err
	}
	if len(c.fills) > 0 {
		patterns, err := stageCopy(queue, c.patterns)
		if err != nil {
			return err
		}
		for _, index := range c.fills {
			c.boxes[index].source += C.uint64_t(patterns)
		}
	}
	addr, err := stageCopy(queue, c.boxes)
	if err != nil {
		return err
	}
	tilesOf := func(i int) int { return ceilDiv(int(c.boxes[i].cells), C.GODALI_COPY_TILE) }
	return launch(queue, addr, len(c.boxes), tilesOf, copyKernel)
}
