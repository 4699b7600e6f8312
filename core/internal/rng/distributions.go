package rng

import "math"

// LeastShape is the smallest parameter that Beta takes.
const LeastShape = 1e-38

// positive is uniform in (0, 1].
func (s *Stream) positive() float64 { return 1 - s.Float64() }

// Normal has the standard normal distribution.
func (s *Stream) Normal() float64 {
	return math.Sqrt(-2*math.Log(s.positive())) * math.Cos(2*math.Pi*s.Float64())
}

// logGamma draws the logarithm of a gamma variate, by the method of Marsaglia and Tsang. The variate
// itself would underflow for a small shape.
func (s *Stream) logGamma(shape float64) float64 {
	if shape < 1 {
		return s.logGamma(shape+1) + math.Log(s.positive())/shape
	}
	d := shape - 1.0/3
	for {
		x := s.Normal()
		root := 1 + x/math.Sqrt(9*d)
		cube := root * root * root
		// For a huge shape the test is all rounding error, and would nearly always pass.
		if root > 0 && (d > 1e10 || math.Log(s.positive()) < x*x/2+d*(1-cube+math.Log(cube))) {
			return math.Log(d * cube)
		}
	}
}

// Beta has the beta distribution. Both parameters are finite, and LeastShape or more.
func (s *Stream) Beta(alpha, beta float64) float64 {
	first := s.logGamma(alpha)
	return 1 / (1 + math.Exp(s.logGamma(beta)-first))
}
