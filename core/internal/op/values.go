package op

import (
	"fmt"
	"math"
	"strings"

	"godali/core/tensor"
	"godali/internal/device"
)

// Values is the numbers of an argument or a small input, for each sample of a batch.
type Values struct {
	numbers  []float64
	ends     []int // nil if all samples share the numbers
	shapes   tensor.Shapes
	perFrame bool
}

// At returns sample i's numbers, flattened. An absent argument has none.
func (v Values) At(i int) []float64 {
	switch {
	case v.ends == nil:
		return v.numbers
	case i == 0:
		return v.numbers[:v.ends[0]]
	}
	return v.numbers[v.ends[i-1]:v.ends[i]]
}

// Scalar returns sample i's value of a scalar argument that is present.
func (v Values) Scalar(i int) float64 { return v.At(i)[0] }

// Shape returns the shape of sample i's value, or of one frame's. A constant has no dimensions.
func (v Values) Shape(i int) []int {
	if v.perFrame {
		return v.shapes.At(i)[1:]
	}
	return v.shapes.At(i)
}

// Numbers converts the elements of a host batch.
func Numbers(batch *Batch) Values {
	values := Values{numbers: make([]float64, 0, batch.Len()), ends: make([]int, batch.Len()), shapes: batch.Shapes}
	appendSample := appenders[batch.DType]
	for i, addr := range batch.Addrs {
		values.numbers = appendSample(values.numbers, addr, batch.Shapes.Volume(i))
		values.ends[i] = len(values.numbers)
	}
	return values
}

type appender func(to []float64, addr uintptr, count int) []float64

var appenders = map[tensor.DType]appender{
	tensor.Bool: appendNumbers[uint8], tensor.Uint8: appendNumbers[uint8], tensor.Int8: appendNumbers[int8],
	tensor.Uint16: appendNumbers[uint16], tensor.Int16: appendNumbers[int16],
	tensor.Uint32: appendNumbers[uint32], tensor.Int32: appendNumbers[int32],
	tensor.Uint64: appendNumbers[uint64], tensor.Int64: appendNumbers[int64],
	tensor.Float32: appendNumbers[float32], tensor.Float64: appendNumbers[float64],
	tensor.Float16: appendHalves(10), tensor.BFloat16: appendHalves(7),
}

func appendNumbers[T uint8 | int8 | uint16 | int16 | uint32 | int32 | uint64 | int64 | float32 | float64](
	to []float64, addr uintptr, count int) []float64 {
	for _, element := range device.Slice[T](addr, count) {
		to = append(to, float64(element))
	}
	return to
}

// appendHalves reads a 16-bit floating-point format with the given bits of fraction.
func appendHalves(fractionBits int) appender {
	largestExponent := 1<<(15-fractionBits) - 1
	return func(to []float64, addr uintptr, count int) []float64 {
		for _, half := range device.Slice[uint16](addr, count) {
			exponent, fraction := int(half&0x7fff)>>fractionBits, int(half)&(1<<fractionBits-1)
			value := math.Ldexp(float64(fraction|min(exponent, 1)<<fractionBits),
				max(exponent, 1)-largestExponent/2-fractionBits)
			if exponent == largestExponent {
				value = [2]float64{math.Inf(1), math.NaN()}[min(fraction, 1)]
			}
			to = append(to, math.Copysign(value, float64(int16(half))))
		}
		return to
	}
}

func constantValues(value any) Values {
	numbers, _ := (&Arg{Type: Floats}).coerce(value)
	return Values{numbers: numbers.([]float64)}
}

// perSampleValues converts an operator's output to an argument, and checks it as a constant is.
func perSampleValues(arg *Arg, batch *Batch) (Values, error) {
	values := Numbers(batch)
	isList, isWhole := arg.Type == Ints || arg.Type == Floats, arg.Type != Float && arg.Type != Floats
	values.perFrame = arg.PerFrame && strings.HasPrefix(batch.Layout, "F")
	for i := range batch.Len() {
		numbers := values.At(i)
		valid := isList || len(numbers) == values.frames(i)
		for _, number := range numbers {
			valid = valid && (!isWhole || number == math.Trunc(number) && arg.Type.allows(int64(number)))
		}
		if !valid {
			got := fmt.Sprint(numbers[:min(len(numbers), 8)])
			return values, BadArg(arg.Name, "must be %s for each sample, but sample %d has %s", typeNames[arg.Type], i, got)
		}
	}
	return values, nil
}
