package core

import "godali/core/internal/op"

// Operator describes an operator, for generating bindings and documentation.
type Operator struct {
	Name, Doc, Example string
	Inputs             []OperatorInput
	Args               []OperatorArg
	// Outputs names the outputs. Arguments may change their number.
	Outputs []string
	CPUOnly bool
}

// OperatorInput describes a positional input.
type OperatorInput struct {
	Name, Doc string
	Optional  bool
	// Repeated lets the last input be given any number of times.
	Repeated bool
}

// OperatorArg describes a named argument.
type OperatorArg struct {
	Name string
	// Type is bool, int, float, string, ints, floats, strings, data_type, image_type or interp_type.
	Type string
	// Default is nil, a bool, int64, float64 or string, or a slice of one of the last three.
	Default   any
	Required  bool
	PerSample bool
	// Tuning marks an argument that only tunes DALI's internals: it is accepted and has no effect.
	Tuning bool
	Doc    string
}

// Operators lists all operators, by name.
func Operators() []Operator {
	var all []Operator
	for _, schema := range op.Schemas() {
		operator := Operator{Name: schema.Name, Doc: schema.Doc, Example: schema.Example,
			Outputs: schema.Outputs, CPUOnly: schema.CPUOnly}
		for _, input := range schema.Inputs {
			operator.Inputs = append(operator.Inputs, OperatorInput{input.Name, input.Doc, input.Optional, input.Repeated})
		}
		for _, arg := range schema.Args {
			operator.Args = append(operator.Args,
				OperatorArg{arg.Name, string(arg.Type), arg.Default, arg.Required, arg.PerSample, arg.Tuning, arg.Doc})
		}
		all = append(all, operator)
	}
	return all
}
