package torchvision

import (
	"fmt"
	"image"
	"math"
)

func (s *sample) resize(t *step) {
	size, from := t.Size, s.Size()
	if t.Short > 0 || t.Longest > 0 {
		short, long := min(from.X, from.Y), max(from.X, from.Y)
		if t.Short > 0 {
			short, long = t.Short, t.Short*long/short
		}
		if t.Longest > 0 && (t.Short == 0 || long > t.Longest) {
			short, long = t.Longest*short/long, t.Longest
		}
		if size = image.Pt(short, long); from.X > from.Y {
			size = image.Pt(long, short)
		}
	}
	s.resizeTo(size, t)
}

func (s *sample) resizeTo(size image.Point, t *step) {
	if s.allows(size) && s.allows(image.Pt(size.X, s.Size().Y)) {
		s.Resize(size, t.filter)
	}
}

// borders map an index beyond an extent to the one that it shows, or leave it outside for the fill.
var borders = map[string]func(i, extent int) int{
	"":         func(i, _ int) int { return i },
	"constant": func(i, _ int) int { return i },
	"edge":     func(i, extent int) int { return min(max(i, 0), extent-1) },
	"reflect": func(i, extent int) int {
		period := max(2*extent-2, 1)
		i = (i%period + period) % period
		return min(i, period-i)
	},
	"symmetric": func(i, extent int) int {
		period := 2 * extent
		i = (i%period + period) % period
		return min(i, period-1-i)
	},
}

// cut keeps a window, which may reach beyond the image and then has the step's border there.
func (s *sample) cut(corner, size image.Point, t *step) {
	from, part, border := s.Size(), image.Rectangle{Min: corner, Max: corner.Add(size)}, borders[t.Border]
	switch {
	case !s.allows(size):
	case part.In(image.Rectangle{Max: from}):
		s.Crop(part)
	default:
		s.Gather(size, func(x int) int { return border(corner.X+x, from.X) },
			func(y int) int { return border(corner.Y+y, from.Y) }, t.Fill)
	}
}

// padded returns the image's bounds with the step's padding.
func (s *sample) padded(t *step) image.Rectangle {
	return image.Rectangle{Min: image.Pt(-t.Padding[0], -t.Padding[1]), Max: s.Size().Add(image.Pt(t.Padding[2], t.Padding[3]))}
}

func (s *sample) pad(t *step) {
	bounds := s.padded(t)
	s.cut(bounds.Min, bounds.Size(), t)
}

func (s *sample) centerCrop(t *step) {
	start := func(spare int) int {
		if spare < 0 {
			return spare / 2
		}
		return rounded(float64(spare) / 2)
	}
	spare := s.Size().Sub(t.Size)
	s.cut(image.Pt(start(spare.X), start(spare.Y)), t.Size, t)
}

func (s *sample) randomCrop(t *step) {
	bounds := s.padded(t)
	if lack := image.Pt(max(t.Size.X-bounds.Dx(), 0), max(t.Size.Y-bounds.Dy(), 0)); lack != (image.Point{}) {
		switch t.PadIfNeeded {
		case "":
			s.err = fmt.Errorf("the crop of %v is larger than the image of %v", t.Size, bounds.Size())
			return
		case "each":
			s.pad(t)
			bounds = image.Rectangle{Max: s.Size()}
		}
		bounds = image.Rectangle{Min: bounds.Min.Sub(lack), Max: bounds.Max.Add(lack)}
	}
	if s.err == nil {
		s.cut(bounds.Min.Add(s.corner(bounds.Size(), t.Size)), t.Size, t)
	}
}

// corner draws where a window lies within a whole.
func (s *sample) corner(whole, size image.Point) image.Point {
	return image.Pt(s.random.IntN(whole.X-size.X+1), s.random.IntN(whole.Y-size.Y+1))
}

const attempts = 10

// sides draws a share of the image's area, and a ratio of the first side to the second.
func (s *sample) sides(t *step) (first, second int) {
	area := float64(s.Size().X*s.Size().Y) * s.uniform(t.Scale)
	ratio := math.Exp(s.uniform(interval{math.Log(t.Ratio[0]), math.Log(t.Ratio[1])}))
	return rounded(math.Sqrt(area * ratio)), rounded(math.Sqrt(area / ratio))
}

func (s *sample) resizedCrop(t *step) {
	corner, size := s.randomWindow(t)
	s.cut(corner, size, t)
	s.resizeTo(t.Size, t)
}

func (s *sample) randomWindow(t *step) (corner, size image.Point) {
	whole := s.Size()
	for range attempts {
		if size = image.Pt(s.sides(t)); size.X > 0 && size.Y > 0 && size.X <= whole.X && size.Y <= whole.Y {
			return s.corner(whole, size), size
		}
	}
	size = whole
	if ratio := float64(whole.X) / float64(whole.Y); ratio < t.Ratio[0] {
		size.Y = rounded(float64(whole.X) / t.Ratio[0])
	} else if ratio > t.Ratio[1] {
		size.X = rounded(float64(whole.Y) * t.Ratio[1])
	}
	return whole.Sub(size).Div(2), size
}

// erased draws the rectangle of an erasing, which may be nil.
func (s *sample) erased(t *step) image.Rectangle {
	if t == nil || s.random.Float64() >= t.Chance {
		return image.Rectangle{}
	}
	for range attempts {
		height, width := s.sides(t)
		if size := image.Pt(width, height); min(width, height) >= 0 && width < s.Size().X && height < s.Size().Y {
			return image.Rectangle{Max: size}.Add(s.corner(s.Size(), size))
		}
	}
	return image.Rectangle{}
}
