package statistics

import (
	"math"
	"sync"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops"
)

// CIELAB is held in bytes as OpenCV holds it: lightness times 255/100, and a and b plus 128.
const (
	perLightness = 2.55
	whiteX       = 0.950456
	whiteZ       = 1.088754
	// Below the knee, a line stands in for the cube root.
	knee, kneeSlope, kneeOffset = 6.0 / 29, 841.0 / 108, 4.0 / 29
)

func floats(numbers ...float64) cudaops.Operand {
	return cudaops.Operand{Host: op.AppendNumber(nil, tensor.Float32, numbers...)}
}

func scaled(e *cudaops.Expr, factor, offset float64) *cudaops.Expr {
	return e.With(cudaops.Multiply, cudaops.Float(factor)).With(cudaops.Add, cudaops.Float(offset))
}

// The way to CIELAB rounds where OpenCV's does, because equalising magnifies a level's difference.
const linearSteps, weightSteps, rootSteps = 255 * 8, 1 << 12, 1 << 15

func tabulate(entries int, of func(float64) float64) func() cudaops.Operand {
	return sync.OnceValue(func() cudaops.Operand {
		table := make([]float64, entries)
		for n := range table {
			table[n] = of(float64(n))
		}
		return floats(table...)
	})
}

var linearTable = tabulate(cudaops.Levels, func(level float64) float64 {
	if level /= 255; level > 0.04045 {
		return math.Round(linearSteps * math.Pow((level+0.055)/1.055, 2.4))
	}
	return math.Round(linearSteps * level / 12.92)
})

var rootTable = tabulate(linearSteps+1, func(linear float64) float64 {
	root := math.Cbrt(linear / linearSteps)
	if root < knee {
		root = linear/linearSteps*kneeSlope + kneeOffset
	}
	return math.Round(root*rootSteps) / rootSteps
})

// toLab converts sRGB bytes.
func toLab(rgb *cudaops.Expr) *cudaops.Expr {
	toXYZ := []float64{
		0.412453 / whiteX, 0.357580 / whiteX, 0.180423 / whiteX, 0,
		0.212671, 0.715160, 0.072169, 0,
		0.019334 / whiteZ, 0.119193 / whiteZ, 0.950227 / whiteZ, 0}
	for n, weight := range toXYZ {
		toXYZ[n] = math.Round(weight*weightSteps) / weightSteps
	}
	xyz := rgb.LookUp(tensor.Float32, linearTable(), cudaops.Levels).Mix(floats(toXYZ...)).Convert(tensor.Uint16)
	return xyz.LookUp(tensor.Float32, rootTable(), linearSteps+1).Mix(floats(
		0, math.Round(116*perLightness), 0, -16*perLightness,
		500, -500, 0, 128,
		0, 200, -200, 128)).Convert(tensor.Uint8)
}

// fromLab is the inverse of toLab.
func fromLab(lab *cudaops.Expr) *cudaops.Expr {
	const perLevel = 1 / (116 * perLightness)
	roots := lab.Convert(tensor.Float32).Mix(floats(
		perLevel, 1.0/500, 0, kneeOffset-128.0/500,
		perLevel, 0, 0, kneeOffset,
		perLevel, 0, -1.0/200, kneeOffset+128.0/200))
	cubes := roots.With(cudaops.Multiply, roots).With(cudaops.Multiply, roots)
	linear := roots.With(cudaops.Less, cudaops.Float(knee)).Select(scaled(roots, 1/kneeSlope, -kneeOffset/kneeSlope), cubes).Mix(floats(
		3.240479*whiteX, -1.537150, -0.498535*whiteZ, 0,
		-0.969256*whiteX, 1.875991, 0.041556*whiteZ, 0,
		0.055648*whiteX, -0.204043, 1.057311*whiteZ, 0))
	curved := scaled(linear.With(cudaops.Pow, cudaops.Float(1/2.4)), 1.055*255, -0.055*255)
	return linear.With(cudaops.Less, cudaops.Float(0.0031308)).Select(scaled(linear, 12.92*255, 0), curved).Convert(tensor.Uint8)
}
