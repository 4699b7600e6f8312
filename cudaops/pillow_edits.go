package cudaops

// #include "pillow.h"
import "C"

import (
	"image"
	"math"
)

// PillowFilter is one of Pillow's ways to interpolate.
type PillowFilter int

// Pillow's filters.
const (
	PillowNearest  PillowFilter = C.GODALI_PILLOW_NEAREST
	PillowBox      PillowFilter = C.GODALI_PILLOW_BOX
	PillowBilinear PillowFilter = C.GODALI_PILLOW_BILINEAR
	PillowHamming  PillowFilter = C.GODALI_PILLOW_HAMMING
	PillowBicubic  PillowFilter = C.GODALI_PILLOW_BICUBIC
	PillowLanczos  PillowFilter = C.GODALI_PILLOW_LANCZOS
)

var pillowSupports = [...]float64{PillowBox: 0.5, PillowBilinear: 1, PillowHamming: 1, PillowBicubic: 2, PillowLanczos: 3}

// Tone is a change of colours.
type Tone int

// The amount of a tone is a factor, unless a comment says otherwise.
const (
	Brightness   Tone = C.GODALI_TONE_BRIGHTNESS
	Saturation   Tone = C.GODALI_TONE_SATURATION
	Sharpness    Tone = C.GODALI_TONE_SHARPNESS
	Contrast     Tone = C.GODALI_TONE_CONTRAST
	Hue          Tone = C.GODALI_TONE_HUE          // 256ths of a turn
	Solarize     Tone = C.GODALI_TONE_SOLARIZE     // the first level that is inverted
	Posterize    Tone = C.GODALI_TONE_POSTERIZE    // the bits that stay, from 0 to 8
	Autocontrast Tone = C.GODALI_TONE_AUTOCONTRAST // none
	Equalization Tone = C.GODALI_TONE_EQUALIZE     // none
)

// MaxBlurTaps is the longest kernel of Picture.Blur.
const MaxBlurTaps = C.GODALI_BLUR_TAPS

// Picture is an RGB image of bytes, and the edits that are planned for it. Edits give Pillow's
// pixels. No size may be empty, or have more than 2^30 pixels.
type Picture struct {
	edits []edit
	// view is the present image, within the last edit's result or the source.
	view view
}

// view is a crop that may be mirrored. It costs nothing, as the next edit reads through it.
type view struct {
	image.Rectangle
	mirrored, flipped bool
}

// outer returns where a part of the view lies.
func (v view) outer(part image.Rectangle) image.Rectangle {
	if v.mirrored {
		part.Min.X, part.Max.X = v.Dx()-part.Max.X, v.Dx()-part.Min.X
	}
	if v.flipped {
		part.Min.Y, part.Max.Y = v.Dy()-part.Max.Y, v.Dy()-part.Min.Y
	}
	return part.Add(v.Min)
}

type editKind int

const (
	resampleEdit editKind = iota
	gatherEdit
	affineEdit
	toneEdit
	levelsEdit
	blurEdit
	editKinds
)

type edit struct {
	kind  editKind
	input view
	// window is the part of the result that is computed.
	window image.Rectangle
	// table is what the host supplies as the descriptor's table.
	table     []int32
	described C.godali_edit
}

// Reset starts again from a source of the given size.
func (p *Picture) Reset(size image.Point) {
	p.edits, p.view = p.edits[:0], view{Rectangle: image.Rectangle{Max: size}}
}

// Size is that of the image after the edits so far.
func (p *Picture) Size() image.Point { return p.view.Size() }

func (p *Picture) add(kind editKind, size image.Point, table []int32, described C.godali_edit) {
	whole := image.Rectangle{Max: size}
	p.edits, p.view = append(p.edits, edit{kind, p.view, whole, table, described}), view{Rectangle: whole}
}

// Crop keeps a part that lies within the image.
func (p *Picture) Crop(part image.Rectangle) { p.view.Rectangle = p.view.outer(part) }

// Mirror swaps left and right.
func (p *Picture) Mirror() { p.view.mirrored = !p.view.mirrored }

// Flip swaps top and bottom.
func (p *Picture) Flip() { p.view.flipped = !p.view.flipped }

// Resize is Pillow's Image.resize.
func (p *Picture) Resize(size image.Point, filter PillowFilter) {
	from := p.Size()
	switch {
	case size == from:
	case filter == PillowNearest:
		scaling := [6]float64{float64(from.X) / float64(size.X), 0, 0, 0, float64(from.Y) / float64(size.Y), 0}
		p.Affine(size, scaling, filter, [3]uint8{})
	case from.Y > 100*from.X && size.Y < from.Y:
		// Pillow changes the order for so thin an image, and with it the rounding.
		p.resample(image.Pt(from.X, size.Y), filter)
		p.resample(size, filter)
	default:
		p.resample(image.Pt(size.X, from.Y), filter)
		p.resample(size, filter)
	}
}

// resample changes at most one extent.
func (p *Picture) resample(size image.Point, filter PillowFilter) {
	from := p.Size()
	if size == from {
		return
	}
	scale, vertical := float64(from.X)/float64(size.X), 0
	if size.Y != from.Y {
		scale, vertical = float64(from.Y)/float64(size.Y), 1
	}
	support := pillowSupports[filter] * max(scale, 1)
	p.add(resampleEdit, size, nil, C.godali_edit{variant: C.int32_t(filter), vertical: C.int32_t(vertical),
		scale: C.double(scale), support: C.double(support), taps: C.int32_t(2*math.Ceil(support) + 1)})
}

// Gather makes an image of the given columns and rows. Where either is outside, it has the fill.
func (p *Picture) Gather(size image.Point, column, row func(i int) int, fill [3]uint8) {
	table := make([]int32, size.X+size.Y)
	for x := range size.X {
		table[x] = int32(column(x))
	}
	for y := range size.Y {
		table[size.X+y] = int32(row(y))
	}
	p.add(gatherEdit, size, table, filled(fill))
}

func filled(fill [3]uint8) C.godali_edit {
	return C.godali_edit{fill: [3]C.uint8_t{C.uint8_t(fill[0]), C.uint8_t(fill[1]), C.uint8_t(fill[2])}}
}

// Affine is Pillow's Image.transform with a matrix from the result to the source. The filter is
// nearest, bilinear or bicubic.
func (p *Picture) Affine(size image.Point, m [6]float64, filter PillowFilter, fill [3]uint8) {
	if filter == PillowNearest && m[1] == 0 && m[3] == 0 {
		p.Gather(size, stepping(m[2], m[0]), stepping(m[5], m[4]), fill)
		return
	}
	if filter == PillowNearest && fitsFixedPoint(size, m) {
		filter, m[2], m[5] = C.GODALI_PILLOW_FIXED_POINT, m[2]+m[0]*0.5+m[1]*0.5, m[5]+m[3]*0.5+m[4]*0.5
		for i := range m {
			m[i] = math.Floor(m[i]*65536 + 0.5)
		}
	}
	described := filled(fill)
	described.variant = C.int32_t(filter)
	for i, entry := range m {
		described.matrix[i] = C.double(entry)
	}
	p.add(affineEdit, size, nil, described)
}

// stepping gives indices in turn from a running sum, whose rounding errors decide Pillow's ties.
func stepping(start, step float64) func(int) int {
	next := start + step*0.5
	return func(int) int {
		position := next
		if next += step; position >= 0 && position < math.MaxInt32 {
			return int(position)
		}
		return -1
	}
}

func fitsFixedPoint(size image.Point, m [6]float64) bool {
	for _, x := range [2]float64{0, float64(size.X)} {
		for _, y := range [2]float64{0, float64(size.Y)} {
			if !(max(math.Abs(x*m[0]+y*m[1]+m[2]), math.Abs(x*m[3]+y*m[4]+m[5])) < 32768) {
				return false
			}
		}
	}
	return true
}

// Adjust changes the colours.
func (p *Picture) Adjust(tone Tone, amount float64) {
	kind := toneEdit
	if tone >= Contrast {
		kind = levelsEdit
	}
	p.add(kind, p.Size(), nil, C.godali_edit{variant: C.int32_t(tone), amount: C.float(amount)})
}

// Blur convolves with two kernels of odd length, each shorter than twice the image.
func (p *Picture) Blur(across, down []float32) {
	table := make([]int32, 0, len(across)+len(down))
	for _, kernel := range [2][]float32{across, down} {
		for _, weight := range kernel {
			table = append(table, int32(math.Float32bits(weight)))
		}
	}
	p.add(blurEdit, p.Size(), table, C.godali_edit{taps: C.int32_t(len(across)), vertical_taps: C.int32_t(len(down))})
}

// Needs narrows the edits to what the result depends on, and returns that part of the source.
func (p *Picture) Needs() image.Rectangle {
	needed := p.view.Rectangle
	for i := len(p.edits) - 1; i >= 0; i-- {
		e := &p.edits[i]
		if e.kind != resampleEdit {
			needed = e.input.Rectangle
			continue
		}
		if e.window = needed; e.described.vertical != 0 {
			needed.Min.Y, needed.Max.Y = e.reads(needed.Min.Y, needed.Max.Y, e.input.Dy())
		} else {
			needed.Min.X, needed.Max.X = e.reads(needed.Min.X, needed.Max.X, e.input.Dx())
		}
		needed = e.input.outer(needed)
	}
	return needed
}

// reads returns the span of the input under a span of a resampled axis. The conversions forbid fused
// multiplications, so that it rounds as the kernel does.
func (e *edit) reads(from, to, extent int) (int, int) {
	scale, support := float64(e.described.scale), float64(e.described.support)
	first, last := float64((float64(from)+0.5)*scale), float64((float64(to)-0.5)*scale)
	return max(int(first-support+0.5), 0), min(int(last+support+0.5), extent)
}
