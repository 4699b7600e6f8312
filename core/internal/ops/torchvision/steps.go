package torchvision

import (
	"fmt"
	"image"
	"math"

	"godali/core/internal/op"
	"godali/core/internal/rng"
	"godali/cudaops"
)

// step is one transform. Each kind uses a few of the fields.
type step struct {
	Kind  string
	Steps []step
	// Chance is that of "maybe" and of erasing. Weights are those of "choice", and equal if absent.
	Chance  float64
	Weights []float64

	Size           image.Point
	Short, Longest int
	Filter, Border string
	Fill           [3]uint8
	// Padding is left, top, right and bottom.
	Padding [4]int
	// PadIfNeeded says whether a crop pads for "each" side in turn, for "all" at once, or not at all.
	PadIfNeeded string

	Amount, Scale, Ratio  interval
	Angle, ShearX, ShearY interval
	// Reach is the greatest shift, in widths and heights.
	Reach     [2]float64
	Bin, Bins int
	Center    *[2]float64
	Expand    bool

	run    func(*sample, *step)
	filter cudaops.PillowFilter
}

// interval is the range of a uniform draw.
type interval [2]float64

var kinds = map[string]func(*sample, *step){
	"maybe": (*sample).maybe, "choice": (*sample).choice, "shuffle": (*sample).shuffle,

	"resize": (*sample).resize, "pad": (*sample).pad, "center_crop": (*sample).centerCrop,
	"random_crop": (*sample).randomCrop, "resized_crop": (*sample).resizedCrop,
	"mirror": func(s *sample, _ *step) { s.Mirror() }, "flip": func(s *sample, _ *step) { s.Flip() },

	"rotate": (*sample).rotate, "affine": (*sample).affine, "shift": (*sample).shift,

	"brightness": adjust(cudaops.Brightness), "contrast": adjust(cudaops.Contrast),
	"saturation": adjust(cudaops.Saturation), "sharpness": adjust(cudaops.Sharpness),
	"autocontrast": adjust(cudaops.Autocontrast), "equalize": adjust(cudaops.Equalization),
	"solarize": (*sample).solarize, "posterize": (*sample).posterize, "hue": (*sample).hue, "blur": (*sample).blur,
}

var filters = map[string]cudaops.PillowFilter{
	"": cudaops.PillowNearest, "nearest": cudaops.PillowNearest, "box": cudaops.PillowBox, "bilinear": cudaops.PillowBilinear,
	"hamming": cudaops.PillowHamming, "bicubic": cudaops.PillowBicubic, "lanczos": cudaops.PillowLanczos,
}

// resolve looks up the names in the steps.
func resolve(steps []step) error {
	for i := range steps {
		t := &steps[i]
		var known bool
		if t.filter, known = filters[t.Filter]; !known || kinds[t.Kind] == nil || borders[t.Border] == nil {
			return op.BadArg("program", "has an unknown step: %q with the filter %q and the border %q", t.Kind, t.Filter, t.Border)
		}
		if t.run = kinds[t.Kind]; t.Kind == "choice" && (len(t.Steps) == 0 || t.Weights != nil && len(t.Weights) != len(t.Steps)) {
			return op.BadArg("program", "has a choice of %d steps with %d weights", len(t.Steps), len(t.Weights))
		}
		if err := resolve(t.Steps); err != nil {
			return err
		}
	}
	return nil
}

// sample is an image whose edits are being drawn. After an error, no more are.
type sample struct {
	*cudaops.Picture
	random rng.Stream
	err    error
}

const maxExtent, maxPixels = 1 << 20, 1 << 30

// allows fails the sample if the kernels cannot take an image of the size.
func (s *sample) allows(size image.Point) bool {
	if s.err == nil && (min(size.X, size.Y) < 1 || max(size.X, size.Y) > maxExtent || size.X*size.Y > maxPixels) {
		s.err = fmt.Errorf("an image %d wide and %d high is empty or too large", size.X, size.Y)
	}
	return s.err == nil
}

func (s *sample) uniform(within interval) float64 {
	return within[0] + (within[1]-within[0])*s.random.Float64()
}

func rounded(number float64) int { return int(math.RoundToEven(number)) }

func (s *sample) runAll(steps []step) {
	for i := 0; i < len(steps) && s.err == nil; i++ {
		steps[i].run(s, &steps[i])
	}
}

func (s *sample) maybe(t *step) {
	if s.random.Float64() < t.Chance {
		s.runAll(t.Steps)
	}
}

func (s *sample) choice(t *step) {
	chosen := s.random.IntN(len(t.Steps))
	total := 0.0
	for i, weight := range t.Weights {
		if total += weight; s.random.Float64()*total < weight {
			chosen = i
		}
	}
	s.runAll(t.Steps[chosen : chosen+1])
}

func (s *sample) shuffle(t *step) {
	order := make([]int, 0, 8)
	for i := range t.Steps {
		order = append(order, i)
		other := s.random.IntN(i + 1)
		order[i], order[other] = order[other], order[i]
	}
	for _, i := range order {
		s.runAll(t.Steps[i : i+1])
	}
}
