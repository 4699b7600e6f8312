package torchvision

import (
	"fmt"
	"math"

	"godali/cudaops"
)

func adjust(tone cudaops.Tone) func(*sample, *step) {
	return func(s *sample, t *step) { s.Adjust(tone, s.uniform(t.Amount)) }
}

func (s *sample) solarize(t *step) { s.Adjust(cudaops.Solarize, math.Ceil(t.Amount[0])) }

func (s *sample) posterize(t *step) { s.Adjust(cudaops.Posterize, min(max(t.Amount[0], 0), 8)) }

func (s *sample) hue(t *step) { s.Adjust(cudaops.Hue, math.Trunc(s.uniform(t.Amount)*255)) }

func (s *sample) blur(t *step) {
	for _, axis := range [2][2]int{{t.Size.X, s.Size().X}, {t.Size.Y, s.Size().Y}} {
		if taps, extent := axis[0], axis[1]; taps%2 != 1 || taps > cudaops.MaxBlurTaps || taps/2 >= extent {
			s.err = fmt.Errorf("a blur of %v does not fit the image of %v", t.Size, s.Size())
			return
		}
	}
	var across, down [cudaops.MaxBlurTaps]float32
	sigma := s.uniform(t.Amount)
	s.Blur(gaussian(across[:t.Size.X], sigma), gaussian(down[:t.Size.Y], sigma))
}

func gaussian(weights []float32, sigma float64) []float32 {
	var total float32
	for i := range weights {
		x := float64(i-len(weights)/2) / sigma
		weights[i] = float32(math.Exp(-x * x / 2))
		total += weights[i]
	}
	for i := range weights {
		weights[i] /= total
	}
	return weights
}
