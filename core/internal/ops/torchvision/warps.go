package torchvision

import (
	"image"
	"math"
)

// matrix maps the result's coordinates to the source's.
type matrix [6]float64

func (m matrix) at(x, y float64) (float64, float64) {
	return m[0]*x + m[1]*y + m[2], m[3]*x + m[4]*y + m[5]
}

// about makes a linear map turn about the step's centre, and then shifts its result.
func (s *sample) about(t *step, m matrix, shiftX, shiftY float64) matrix {
	center := [2]float64{float64(s.Size().X) / 2, float64(s.Size().Y) / 2}
	if t.Center != nil {
		center = *t.Center
	}
	x, y := m.at(-center[0]-shiftX, -center[1]-shiftY)
	m[2], m[5] = x+center[0], y+center[1]
	return m
}

func radians(degrees float64) float64 { return degrees * (math.Pi / 180) }

func (s *sample) rotate(t *step) {
	angle, size := math.Mod(s.uniform(t.Angle), 360), s.Size()
	if angle < 0 {
		angle += 360
	}
	width, height := float64(size.X), float64(size.Y)
	// Pillow rounds to 15 places, which makes right angles exact.
	sin, cos := math.Sincos(-radians(angle))
	sin, cos = math.RoundToEven(sin*1e15)/1e15, math.RoundToEven(cos*1e15)/1e15
	m := s.about(t, matrix{cos, sin, 0, -sin, cos, 0}, 0, 0)
	if t.Expand {
		left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
		for _, corner := range [4][2]float64{{0, 0}, {width, 0}, {0, height}, {width, height}} {
			x, y := m.at(corner[0], corner[1])
			left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
		}
		size = image.Pt(int(math.Ceil(right)-math.Floor(left)), int(math.Ceil(bottom)-math.Floor(top)))
		if t.Center == nil && (angle == 90 || angle == 270) {
			size = image.Pt(s.Size().Y, s.Size().X)
		}
		m[2], m[5] = m.at((width-float64(size.X))/2, (height-float64(size.Y))/2)
	}
	if s.allows(size) {
		s.Affine(size, m, t.filter, t.Fill)
	}
}

func (s *sample) affine(t *step) {
	angle, shearX, shearY := radians(s.uniform(t.Angle)), radians(s.uniform(t.ShearX)), radians(s.uniform(t.ShearY))
	shift := func(reach float64, extent int) float64 {
		return math.RoundToEven(s.uniform(interval{-1, 1}) * reach * float64(extent))
	}
	scale, slant, squeeze := s.uniform(t.Scale), math.Tan(shearX), math.Cos(shearY)
	sin, cos := math.Sincos(angle - shearY)
	inverse := matrix{
		(math.Cos(angle) - sin*slant/squeeze) / scale, (math.Sin(angle) + cos*slant/squeeze) / scale, 0,
		-sin / squeeze / scale, cos / squeeze / scale, 0,
	}
	s.Affine(s.Size(), s.about(t, inverse, shift(t.Reach[0], s.Size().X), shift(t.Reach[1], s.Size().Y)), t.filter, t.Fill)
}

// shift moves the image by whole pixels: by Size, and by bin Bin of Bins even steps up to Reach.
func (s *sample) shift(t *step) {
	// The magnitudes are those of torch.linspace, which counts from the nearer end in float32.
	binned := func(reach float64, extent int) int {
		end := float32(reach * float64(extent))
		stride := float64(end / float32(max(t.Bins-1, 1)))
		if t.Bin < t.Bins/2 || t.Bin == 0 {
			return int(float32(stride * float64(t.Bin)))
		}
		return int(float32(float64(end) - stride*float64(t.Bins-1-t.Bin)))
	}
	by := t.Size.Add(image.Pt(binned(t.Reach[0], s.Size().X), binned(t.Reach[1], s.Size().Y)))
	s.cut(by.Mul(-1), s.Size(), t)
}
