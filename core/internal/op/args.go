package op

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"godali/core/tensor"
)

// Args is the checked arguments of one call. A getter returns the constant given, or else the
// default, or else a zero value; per-sample values come from Context.Values.
type Args struct {
	schema    *Schema
	constants map[string]any
	perSample []string
	// Inputs is the number of positional inputs.
	Inputs int
}

// NewArgs checks a call against the schema.
func NewArgs(schema *Schema, inputs int, constants map[string]any, perSample []string) (Args, error) {
	args := Args{schema, map[string]any{}, perSample, inputs}
	if err := checkInputCount(schema, inputs); err != nil {
		return args, err
	}
	for _, name := range append(slices.Sorted(maps.Keys(constants)), perSample...) {
		arg := schema.Arg(name)
		if arg == nil {
			return args, BadArg(name, "does not exist")
		}
		value, constant := constants[name]
		if !constant {
			if !arg.PerSample {
				return args, BadArg(name, "must be a constant, not the output of an operator")
			}
			continue
		}
		var err error
		if args.constants[name], err = arg.coerce(value); err != nil {
			return args, err
		}
	}
	for _, arg := range schema.Args {
		if arg.Required && !args.Has(arg.Name) {
			return args, BadArg(arg.Name, "is required")
		}
	}
	return args, nil
}

const maxInputs = 1024

// Place says where the operator wants its i-th input.
func (a Args) Place(i int) Place { return a.schema.Inputs[min(i, len(a.schema.Inputs)-1)].Place }

func checkInputCount(schema *Schema, count int) error {
	most := len(schema.Inputs)
	if most > 0 && schema.Inputs[most-1].Repeated {
		most = maxInputs
	}
	if count > most {
		return fmt.Errorf("takes at most %d inputs, not %d", most, count)
	}
	if count < len(schema.Inputs) && !schema.Inputs[count].Optional {
		return fmt.Errorf("input %q is required", schema.Inputs[count].Name)
	}
	return nil
}

// Has reports whether the user gave the argument, as a constant or per sample.
func (a Args) Has(name string) bool { return a.constants[name] != nil || a.PerSample(name) }

// PerSample reports whether the argument is another operator's output.
func (a Args) PerSample(name string) bool { return slices.Contains(a.perSample, name) }

// Fingerprint is equal for two calls of an operator with the same effective constants.
func (a Args) Fingerprint() string {
	var text strings.Builder
	for _, arg := range a.schema.Args {
		if value := a.constants[arg.Name]; value != nil && !arg.Tuning {
			fmt.Fprintf(&text, "%s=%#v;", arg.Name, value)
		}
	}
	return text.String()
}

func (a Args) value(name string) any {
	if value := a.constants[name]; value != nil {
		return value
	}
	return a.schema.Arg(name).Default
}

func get[T any](a Args, name string) (value T) {
	if given := a.value(name); given != nil {
		return given.(T)
	}
	return value
}

// Bool returns a Bool argument.
func (a Args) Bool(name string) bool { return get[bool](a, name) }

// Int returns an Int, ImageType or InterpType argument.
func (a Args) Int(name string) int { return int(get[int64](a, name)) }

// Float returns a Float argument.
func (a Args) Float(name string) float64 { return get[float64](a, name) }

// String returns a String argument.
func (a Args) String(name string) string { return get[string](a, name) }

// Ints returns an Ints argument.
func (a Args) Ints(name string) []int64 { return get[[]int64](a, name) }

// Floats returns a Floats argument.
func (a Args) Floats(name string) []float64 { return get[[]float64](a, name) }

// Strings returns a Strings argument.
func (a Args) Strings(name string) []string { return get[[]string](a, name) }

// DType returns a DataType argument, or tensor.NoType if it is absent.
func (a Args) DType(name string) tensor.DType {
	if a.value(name) == nil {
		return tensor.NoType
	}
	return tensor.DType(a.Int(name))
}
