package cudaops

// #include "pillow.h"
import "C"

import (
	"image"

	"godali/internal/device"
)

var (
	pillowToneKernel   = newKernel("pillow_tone", &C.godali_kernel_pillow_tone)
	pillowPlanesKernel = newKernel("pillow_planes", &C.godali_kernel_pillow_planes)
)

// editKernels has, for each kind of edit, the kernel that makes its table, if any, and its own.
var editKernels = [editKinds]struct{ prepare, apply *device.Kernel }{
	resampleEdit: {newKernel("pillow_resample", &C.godali_kernel_pillow_taps),
		newKernel("pillow_resample", &C.godali_kernel_pillow_resample)},
	gatherEdit: {nil, newKernel("pillow_warp", &C.godali_kernel_pillow_gather)},
	affineEdit: {nil, newKernel("pillow_warp", &C.godali_kernel_pillow_affine)},
	toneEdit:   {nil, pillowToneKernel},
	levelsEdit: {newKernel("pillow_tone", &C.godali_kernel_pillow_levels), pillowToneKernel},
	blurEdit:   {nil, newKernel("pillow_blur", &C.godali_kernel_pillow_blur)},
}

// PlaneEntries is the elements in PlaneFormat.Table for each channel.
const PlaneEntries = 257

// PlaneFormat is how pictures become tensors with their channels first.
type PlaneFormat struct {
	Channels, ElementBytes int
	// Table has, for each channel, the element for each level, and then that for an erased pixel.
	Table []byte
	// Noisy erases with normally distributed float32 instead.
	Noisy bool
}

// Rendering is the work on one sample.
type Rendering struct {
	Picture
	// Source holds the part Held of the source, which is what Needs has returned.
	Source, Target uintptr
	Held           image.Rectangle
	Erased         image.Rectangle
	NoiseKey       uint64
}

// Render carries out the edits of all samples, and writes their planes. Each round takes every
// sample's next edit, with one launch for each kind, so samples need not have the same edits.
func Render(queue device.Queue, format PlaneFormat, samples []Rendering) error {
	rounds, scratchBytes := 0, 0
	for i := range samples {
		rounds = max(rounds, len(samples[i].edits))
		scratchBytes += samples[i].placeEdits(0)
	}
	scratch, err := queue.Scratch(max(scratchBytes, 1))
	if err != nil {
		return err
	}
	for i := range samples {
		scratch += uintptr(samples[i].placeEdits(scratch))
	}
	alike := make([]*edit, 0, len(samples))
	for round := range rounds {
		for kind := range editKinds {
			alike = alike[:0]
			for i := range samples {
				if edits := samples[i].edits; round < len(edits) && edits[round].kind == kind {
					alike = append(alike, &edits[round])
				}
			}
			if err := launchEdits(queue, alike); err != nil {
				return err
			}
		}
	}
	return writePlanes(queue, format, samples)
}

// placeEdits gives the edits memory from addr on, and returns its size. They write to two buffers in
// turn, and share one table.
func (r *Rendering) placeEdits(addr uintptr) int {
	var buffers [2]int
	table := 0
	for n := range r.edits {
		e := &r.edits[n]
		buffers[n%2] = max(buffers[n%2], roundUp(3*e.window.Dx()*e.window.Dy()))
		table = max(table, roundUp(e.tableBytes()))
	}
	for n := range r.edits {
		described := &r.edits[n].described
		described.table, described.target = C.uint64_t(addr), C.uint64_t(addr)+C.uint64_t(table+n%2*buffers[0])
		described.source = r.read(n, r.edits[n].input)
	}
	return table + buffers[0] + buffers[1]
}

func roundUp(bytes int) int { return ceilDiv(bytes, 128) * 128 }

// tableBytes is the size of the table that a kernel makes for the edit.
func (e *edit) tableBytes() int {
	switch {
	case e.kind == levelsEdit:
		return C.GODALI_TONE_TABLE
	case e.kind != resampleEdit:
		return 0
	case e.described.vertical != 0:
		return 4 * int(e.described.taps+2) * e.window.Dy()
	}
	return 4 * int(e.described.taps+2) * e.window.Dx()
}

// read describes a view of the image as it is after the given number of edits.
func (r *Rendering) read(edits int, v view) C.godali_picture {
	addr, held := r.Source, r.Held
	if edits > 0 {
		addr, held = uintptr(r.edits[edits-1].described.target), r.edits[edits-1].window
	}
	pixelStep, rowStep := 3, 3*held.Dx()
	corner := v.outer(image.Rect(0, 0, 1, 1)).Min.Sub(held.Min)
	origin := addr + uintptr(corner.Y*rowStep+corner.X*pixelStep)
	if v.mirrored {
		pixelStep = -pixelStep
	}
	if v.flipped {
		rowStep = -rowStep
	}
	return C.godali_picture{origin: C.uint64_t(origin), row_step: C.int64_t(rowStep), pixel_step: C.int32_t(pixelStep),
		width: C.int32_t(v.Dx()), height: C.int32_t(v.Dy())}
}

// launchEdits takes edits of one kind.
func launchEdits(queue device.Queue, edits []*edit) error {
	if len(edits) == 0 {
		return nil
	}
	entries := 1
	for _, e := range edits {
		entries += len(e.table)
	}
	tables, tablesAddr, err := stage[int32](queue, entries)
	if err != nil {
		return err
	}
	staged, addr, err := stage[C.godali_edit](queue, len(edits))
	if err != nil {
		return err
	}
	used := 0
	for i, e := range edits {
		described := e.described
		described.left, described.top, described.width, described.height = corners(e.window)
		if e.table != nil {
			described.table = C.uint64_t(tablesAddr) + C.uint64_t(4*used)
			used += copy(tables[used:], e.table)
		}
		staged[i] = described
	}
	kernels := editKernels[edits[0].kind]
	if kernels.prepare != nil {
		if err := launch(queue, addr, len(edits), func(int) int { return 1 }, kernels.prepare); err != nil {
			return err
		}
	}
	return launch(queue, addr, len(edits), func(i int) int { return ceilDiv(edits[i].window.Dy(), C.GODALI_EDIT_ROWS) }, kernels.apply)
}

func corners(r image.Rectangle) (left, top, width, height C.int32_t) {
	return C.int32_t(r.Min.X), C.int32_t(r.Min.Y), C.int32_t(r.Dx()), C.int32_t(r.Dy())
}

func writePlanes(queue device.Queue, format PlaneFormat, samples []Rendering) error {
	if len(samples) == 0 {
		return nil
	}
	table, err := stageCopy(queue, format.Table)
	if err != nil {
		return err
	}
	staged, addr, err := stage[C.godali_planes](queue, len(samples))
	if err != nil {
		return err
	}
	for i := range samples {
		r := &samples[i]
		planes := C.godali_planes{source: r.read(len(r.edits), r.view), target: C.uint64_t(r.Target), table: C.uint64_t(table),
			noise_key: C.uint64_t(r.NoiseKey), channels: C.int32_t(format.Channels), element_bytes: C.int32_t(format.ElementBytes)}
		if planes.left, planes.top, planes.width, planes.height = corners(r.Erased); format.Noisy {
			planes.noisy = 1
		}
		staged[i] = planes
	}
	return launch(queue, addr, len(samples), func(i int) int { return ceilDiv(samples[i].Size().Y, C.GODALI_EDIT_ROWS) }, pillowPlanesKernel)
}
