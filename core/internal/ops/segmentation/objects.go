package segmentation

import (
	"slices"

	"godali/core/internal/op"
)

const maxDimensions = 6

// object is the box around pixels of one label that are connected by their faces.
type object struct {
	label      float64
	start, end [maxDimensions]int32
}

// run is equal pixels within a row. Its parent is an earlier run of the same object, or itself.
type run struct {
	label              float64
	start, end, parent int32
}

// forest is the runs of a mask. Those of row r lie from rows[r] to rows[r+1].
type forest struct {
	runs []run
	rows []int32
}

func (f *forest) root(at int32) int32 {
	for f.runs[at].parent != at {
		f.runs[at].parent = f.runs[f.runs[at].parent].parent
		at = f.runs[at].parent
	}
	return at
}

// joinRows joins the runs of two neighbouring rows that touch and have one label.
func (f *forest) joinRows(first, second int) {
	for a, b := f.rows[first], f.rows[second]; a < f.rows[first+1] && b < f.rows[second+1]; {
		upper, lower := f.runs[a], f.runs[b]
		if upper.label == lower.label && upper.start < lower.end && lower.start < upper.end {
			p, q := f.root(a), f.root(b)
			f.runs[max(p, q)].parent = min(p, q)
		}
		if upper.end < lower.end {
			a++
		} else {
			b++
		}
	}
}

// eachRow gives the coordinates of each row of a shape, in order.
func eachRow(shape []int, count int, visit func(row int, place []int)) {
	place := make([]int, len(shape)-1)
	for row := range count {
		visit(row, place)
		for axis := len(place) - 1; axis >= 0; axis-- {
			if place[axis]++; place[axis] < shape[axis] {
				break
			}
			place[axis] = 0
		}
	}
}

// findObjects returns the objects of mask i, in the order of their first pixels.
func findObjects(masks *op.Batch, i int, scan scanner, background float64) (objects []object) {
	shape, last := masks.Shapes.At(i), masks.Shapes.Rank()-1
	if masks.Shapes.Volume(i) == 0 {
		return nil
	}
	rows, rowBytes := masks.Shapes.Volume(i)/shape[last], shape[last]*masks.DType.Size()
	f := forest{rows: make([]int32, 1, rows+1)}
	add := func(start, end int, label float64) bool {
		if label != background {
			f.runs = append(f.runs, run{label, int32(start), int32(end), int32(len(f.runs))})
		}
		return true
	}
	eachRow(shape, rows, func(row int, place []int) {
		scan(masks.Addrs[i]+uintptr(row*rowBytes), shape[last], add)
		f.rows = append(f.rows, int32(len(f.runs)))
		stride := 1
		for axis, coordinate := range slices.Backward(place) {
			if coordinate > 0 {
				f.joinRows(row-stride, row)
			}
			stride *= shape[axis]
		}
	})
	objectOf := make([]int32, len(f.runs))
	eachRow(shape, rows, func(row int, place []int) {
		for at := f.rows[row]; at < f.rows[row+1]; at++ {
			own := object{label: f.runs[at].label}
			for axis, coordinate := range place {
				own.start[axis], own.end[axis] = int32(coordinate), int32(coordinate+1)
			}
			own.start[last], own.end[last] = f.runs[at].start, f.runs[at].end
			root := f.root(at)
			if root == at {
				objectOf[at], objects = int32(len(objects)), append(objects, own)
			}
			whole := &objects[objectOf[root]]
			for axis := range shape {
				whole.start[axis], whole.end[axis] = min(whole.start[axis], own.start[axis]), max(whole.end[axis], own.end[axis])
			}
		}
	})
	return objects
}
