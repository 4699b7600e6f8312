package cudaops

// #include "copy.h"
import "C"

// MaxViewRank is the most dimensions that a View has.
const MaxViewRank = C.GODALI_COPY_DIMS

// View is a box of elements with any strides. It is a plain value, so making one allocates nothing.
type View struct {
	Addr uintptr
	// Size is the bytes in an element. Strides are in bytes too.
	Size, Rank       int
	Extents, Strides [MaxViewRank]int
}

// Dense views a row-major sample.
func Dense(addr uintptr, shape []int, size int) View {
	view := View{Addr: addr, Size: size, Rank: len(shape)}
	for d := len(shape) - 1; d >= 0; d-- {
		view.Extents[d], view.Strides[d] = shape[d], size
		size *= shape[d]
	}
	return view
}

// Slice keeps count indexes of a dimension, a step apart.
func (v View) Slice(dim, start, count, step int) View {
	v.Addr += uintptr(start * v.Strides[dim])
	v.Extents[dim], v.Strides[dim] = count, step*v.Strides[dim]
	return v
}

// Narrow keeps count consecutive indexes of a dimension.
func (v View) Narrow(dim, start, count int) View { return v.Slice(dim, start, count, 1) }

// Reverse flips a dimension.
func (v View) Reverse(dim int) View { return v.Slice(dim, v.Extents[dim]-1, v.Extents[dim], -1) }

// Permute takes dimension d of the result from dimension order[d].
func (v View) Permute(order []int) View {
	permuted := v
	for d, from := range order {
		permuted.Extents[d], permuted.Strides[d] = v.Extents[from], v.Strides[from]
	}
	return permuted
}
