package op

import (
	"encoding/binary"
	"math"

	"godali/core/tensor"
)

// AppendNumber appends the bytes of the element nearest to each value.
func AppendNumber(to []byte, dtype tensor.DType, values ...float64) []byte {
	for _, value := range values {
		to = appendBits(to, dtype, floatBits(dtype, value))
	}
	return to
}

// AppendTruncated is AppendNumber, but drops the fraction for an integer type, as DALI does to fills.
func AppendTruncated(to []byte, dtype tensor.DType, values ...float64) []byte {
	for _, value := range values {
		if !dtype.IsFloat() && dtype != tensor.Bool {
			value = math.Trunc(value)
		}
		to = AppendNumber(to, dtype, value)
	}
	return to
}

// AppendInteger is AppendNumber for a value that a float64 may not hold.
func AppendInteger(to []byte, dtype tensor.DType, value int64) []byte {
	return appendBits(to, dtype, intBits(dtype, value))
}

func appendBits(to []byte, dtype tensor.DType, bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(to, bits)[:len(to)+dtype.Size()]
}

// intBits returns the element nearest to value, in the low bits.
func intBits(dtype tensor.DType, value int64) uint64 {
	unused := 64 - 8*dtype.Size()
	switch dtype {
	case tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64:
		return uint64(min(max(value, math.MinInt64>>unused), math.MaxInt64>>unused))
	case tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64:
		return min(uint64(max(value, 0)), math.MaxUint64>>unused)
	}
	return floatBits(dtype, float64(value))
}

func floatBits(dtype tensor.DType, value float64) uint64 {
	switch {
	case dtype == tensor.Float64:
		return math.Float64bits(value)
	case dtype == tensor.Float32:
		return uint64(math.Float32bits(float32(value)))
	case dtype == tensor.Float16:
		return halfBits(value, 10)
	case dtype == tensor.BFloat16:
		return halfBits(value, 7)
	case dtype == tensor.Bool && value != 0:
		return 1
	case dtype == tensor.Bool || math.IsNaN(value):
		return 0
	case value >= math.MaxInt64 && value < math.MaxUint64 && dtype == tensor.Uint64:
		return uint64(value)
	case value >= math.MaxUint64 && dtype == tensor.Uint64:
		return math.MaxUint64
	case value >= math.MaxInt64:
		return intBits(dtype, math.MaxInt64)
	}
	return intBits(dtype, int64(math.Round(max(value, math.MinInt64))))
}

// halfBits rounds to the 16-bit floating-point format with the given bits of fraction.
func halfBits(value float64, fractionBits int) uint64 {
	sign, magnitude := math.Float64bits(value)>>63<<15, math.Abs(value)
	bias := 1<<(14-fractionBits) - 1
	infinity := uint64(2*bias+1) << fractionBits
	switch {
	case math.IsNaN(value):
		return infinity | 1<<(fractionBits-1)
	case math.IsInf(value, 0):
		return sign | infinity
	}
	exponent := max(math.Ilogb(magnitude), 1-bias)
	// The leading bit, and any carry of the rounding, add to the exponent.
	significand := uint64(math.RoundToEven(math.Ldexp(magnitude, fractionBits-exponent)))
	return sign | min(uint64(exponent+bias-1)<<fractionBits+significand, infinity)
}
