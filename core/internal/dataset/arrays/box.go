package arrays

import (
	"slices"

	"godali/core/internal/dataset/storage"
)

// axis is a dimension of the part of the box that the array holds. Steps are in bytes.
type axis struct {
	count, fileStep, boxStep int
	// reach is the bytes of the file from the first element to the last, along this axis and those within it.
	reach int
}

const maxBufferBytes = 4 << 20

// Read fills the row-major box with the array's elements, and reads little else of the file.
// What lies outside the array keeps its value.
func (r *Reader) Read(file *storage.File, box []byte) error {
	if err := file.Holds(r.offset, int64(Size(r.DType, r.Shape))); err != nil || len(box) == 0 {
		return err
	}
	from, to, overlaps := r.plan()
	if !overlaps {
		return nil
	}
	// Reading through a gap of this size costs about as much as another call.
	gap := 8 << 10
	if file.IsRemote() {
		gap = 1 << 20
	}
	dense := len(r.axes) - 1
	for dense > 0 && r.axes[dense-1].fileStep-r.axes[dense].reach <= gap {
		dense--
	}
	r.buffer = r.buffer[:0]
	walk := boxWalk{r, *file, box, dense, 0}
	return walk.along(0, r.offset+int64(from), to)
}

// plan sets the axes in the file's order, joins those that run on in both the file and the box, and
// returns where the first element lies in each.
func (r *Reader) plan() (from, to int, overlaps bool) {
	rank, element := len(r.Shape), r.DType.Size()
	r.axes = slices.Grow(r.axes[:0], rank+1)[:rank]
	for i, step := rank-1, element; i >= 0; i-- {
		first, end := max(r.Anchor[i], 0), min(r.Anchor[i]+r.Extent[i], r.Shape[i])
		if end <= first {
			return 0, 0, false
		}
		r.axes[i] = axis{count: end - first, boxStep: step}
		to, step = to+(first-r.Anchor[i])*step, step*r.Extent[i]
	}
	for n, step := 0, element; n < rank; n++ {
		i := rank - 1 - n
		if r.fortran {
			i = n
		}
		r.axes[i].fileStep = step
		from, step = from+max(r.Anchor[i], 0)*step, step*r.Shape[i]
	}
	if r.fortran {
		slices.Reverse(r.axes)
	}
	r.axes = append(r.axes, axis{count: 1, fileStep: element, boxStep: element, reach: element})
	inner := rank
	for _, outer := range slices.Backward(r.axes[:rank]) {
		within := &r.axes[inner]
		outer.reach = (outer.count-1)*outer.fileStep + within.reach
		switch {
		case outer.count == 1:
		case outer.fileStep == within.count*within.fileStep && outer.boxStep == within.count*within.boxStep:
			within.count, within.reach = within.count*outer.count, outer.reach
		case within.count == 1 && outer.fileStep == element:
			*within = outer
		default:
			inner--
			r.axes[inner] = outer
		}
	}
	r.axes = r.axes[:copy(r.axes, r.axes[inner:])]
	return from, to, true
}

type boxWalk struct {
	*Reader
	file storage.File
	box  []byte
	// dense is the outermost axis whose gaps are read through, and end is where its elements end.
	dense int
	end   int64
}

func (w *boxWalk) along(depth int, from int64, to int) error {
	a := w.axes[depth]
	if depth == w.dense {
		w.end = from + int64(a.reach)
	}
	if depth == len(w.axes)-1 {
		return w.row(a, from, to)
	}
	for i := range a.count {
		if err := w.along(depth+1, from+int64(i*a.fileStep), to+i*a.boxStep); err != nil {
			return err
		}
	}
	return nil
}

// row copies elements that follow each other in the file.
func (w *boxWalk) row(a axis, from int64, to int) error {
	const longRowBytes = 64 << 10
	element := a.fileStep
	if a.boxStep == element && (w.dense == len(w.axes)-1 || a.reach >= longRowBytes && !w.file.IsRemote()) {
		err := w.file.Read(w.box[to:][:a.reach], from)
		w.toHostOrder(w.box[to:][:a.reach], element)
		return err
	}
	for left := a.reach; left > 0; {
		if from >= w.buffered+int64(len(w.buffer)) || len(w.buffer) == 0 {
			if _, err := w.load(&w.file, from, int(min(w.end-from, maxBufferBytes))); err != nil {
				return err
			}
		}
		part := w.buffer[from-w.buffered:]
		part = part[:min(left, len(part))]
		w.toHostOrder(part, element)
		scatter(w.box[to:], part, element, a.boxStep)
		from, to, left = from+int64(len(part)), to+len(part)/element*a.boxStep, left-len(part)
	}
	return nil
}

func (w *boxWalk) toHostOrder(data []byte, element int) {
	if w.bigEndian {
		swapBytes(data, element)
	}
}

func scatter(to, from []byte, element, step int) {
	if step == element {
		copy(to, from)
		return
	}
	for at := 0; len(from) > 0; at, from = at+step, from[element:] {
		copy(to[at:], from[:element])
	}
}
