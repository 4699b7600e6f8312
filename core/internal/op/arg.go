package op

import (
	"fmt"
	"math"
	"reflect"

	"godali/core/tensor"
)

// ArgType is the type of an argument's constant value.
type ArgType string

// The argument types. A single value is taken for a list of one.
const (
	Bool       ArgType = "bool"
	Int        ArgType = "int"
	Float      ArgType = "float"
	String     ArgType = "string"
	Ints       ArgType = "ints"
	Floats     ArgType = "floats"
	Strings    ArgType = "strings"
	DataType   ArgType = "data_type"   // a tensor.DType
	ImageType  ArgType = "image_type"  // RGB, BGR, Gray, YCbCr or AnyData
	InterpType ArgType = "interp_type" // one of the Interp constants
)

// The values of an ImageType argument, numbered as in DALI.
const (
	RGB = iota
	BGR
	Gray
	YCbCr
	AnyData
)

// The values of an InterpType argument, numbered as in DALI.
const (
	InterpNearest = iota
	InterpLinear
	InterpCubic
	InterpLanczos3
	InterpTriangular
	InterpGaussian
)

// Arg declares a named argument.
type Arg struct {
	Name string
	Type ArgType
	// Default is nil for an argument that may be absent.
	Default  any
	Required bool
	// PerSample lets the value be another operator's output.
	PerSample bool
	// PerFrame lets a per-sample value whose layout starts with F have an entry for each frame of a
	// sequence. See Context.Frames.
	PerFrame bool
	// Tuning marks an argument that only tunes DALI's internals: it is accepted and has no effect.
	Tuning bool
	Doc    string
}

// BadArg returns the error for a wrong value of an argument.
func BadArg(name, format string, details ...any) error {
	return fmt.Errorf("argument %q %s", name, fmt.Sprintf(format, details...))
}

// coerce converts a user's value to bool, int64, float64, string, []int64, []float64 or []string.
func (a *Arg) coerce(value any) (any, error) {
	given := reflect.ValueOf(value)
	var out any
	var ok bool
	switch a.Type {
	case Ints:
		out, ok = list(given, toInt)
	case Floats:
		out, ok = list(given, toFloat)
	case Strings:
		out, ok = list(given, toString)
	case Float:
		out, ok = toFloat(given)
	case String:
		out, ok = toString(given)
	case Bool:
		number, isInt := toInt(given)
		out, ok = number != 0, isInt
	default:
		number, isInt := toInt(given)
		out, ok = number, isInt && a.Type.allows(number)
	}
	if !ok {
		return nil, BadArg(a.Name, "must be %s, not %s", typeNames[a.Type], describe(given))
	}
	return out, nil
}

var typeNames = map[ArgType]string{
	Bool: "true or false", Int: "an integer", Float: "a number", String: "a string",
	Ints: "a list of integers", Floats: "a list of numbers", Strings: "a list of strings",
	DataType: "a data type", ImageType: "an image type", InterpType: "an interpolation type",
}

func (t ArgType) allows(number int64) bool {
	switch t {
	case DataType:
		dtype := tensor.DType(number)
		return int64(dtype) == number && (dtype == tensor.NoType || dtype.Size() > 0)
	case ImageType:
		return number >= RGB && number <= AnyData
	case InterpType:
		return number >= InterpNearest && number <= InterpGaussian
	}
	return true
}

func describe(given reflect.Value) string {
	switch {
	case given.Kind() == reflect.String:
		return fmt.Sprintf("%.60q", given)
	case given.Kind() == reflect.Slice && given.Len() > 8:
		return fmt.Sprintf("a list that starts %v", given.Slice(0, 8))
	}
	return fmt.Sprint(given)
}

func list[T any](given reflect.Value, convert func(reflect.Value) (T, bool)) ([]T, bool) {
	if given.Kind() != reflect.Slice {
		one, ok := convert(given)
		return []T{one}, ok
	}
	all := make([]T, given.Len())
	for i := range all {
		var ok bool
		if all[i], ok = convert(given.Index(i)); !ok {
			return nil, false
		}
	}
	return all, true
}

func toInt(given reflect.Value) (int64, bool) {
	if given.CanInt() {
		return given.Int(), true
	}
	number, ok := toFloat(given)
	return int64(number), ok && number == math.Trunc(number) && math.Abs(number) <= 1<<53
}

func toFloat(given reflect.Value) (float64, bool) {
	switch {
	case given.CanFloat():
		return given.Float(), true
	case given.CanInt():
		return float64(given.Int()), true
	case given.CanUint():
		return float64(given.Uint()), true
	case given.Kind() == reflect.Bool && given.Bool():
		return 1, true
	}
	return 0, given.Kind() == reflect.Bool
}

func toString(given reflect.Value) (string, bool) {
	return given.String(), given.Kind() == reflect.String
}
