package main

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"godali/core"
)

var annotations = map[string]string{
	"bool": "bool | int", "int": "int", "float": "float", "string": "_s.String",
	"ints": "_s.Ints", "floats": "_s.Floats", "strings": "_s.Strings",
	"data_type": "_types.DALIDataType", "image_type": "_types.DALIImageType", "interp_type": "_types.DALIInterpType",
}

// commonArgs are handled by the binding, for every operator.
var commonArgs = []core.OperatorArg{
	{Name: "device", Type: "string", Doc: `"cpu", or "gpu" or "mixed", which mean the same. By default the operator follows its inputs.`},
	{Name: "name", Type: "string", Doc: "Identifies the operator within its pipeline."},
	{Name: "preserve", Type: "bool", Default: false, Doc: "Whether the operator runs even if nothing uses its results."},
}

// function returns a definition whose body is its docstring: the decorator supplies the rest.
func function(operator core.Operator) string {
	random := slices.ContainsFunc(operator.Args, func(a core.OperatorArg) bool { return a.Name == "seed" && !a.Tuning })
	return fmt.Sprintf("@_s.operator(%q, random=%s)\n%s", operator.Name, literal("bool", random),
		definition(operator, "_s.Input", resultType(operator)))
}

// stub adds the form that takes a list of nodes, and calls the operator for each.
func stub(operator core.Operator) string {
	if len(operator.Inputs) == 0 {
		return definition(operator, "", resultType(operator))
	}
	return "@_typing.overload\n" + definition(operator, "_s.Input", resultType(operator)) +
		"@_typing.overload\n" + signature(operator, "_s.Input | _s.InputSets", "list[_typing.Any]") + " ...\n"
}

// resultType leaves several outputs open, as arguments may reduce them to one.
func resultType(operator core.Operator) string {
	if len(operator.Outputs) > 1 {
		return "_typing.Any"
	}
	return "_s.DataNode"
}

func definition(operator core.Operator, inputType, result string) string {
	return signature(operator, inputType, result) + "\n" + docstring(operator)
}

func signature(operator core.Operator, inputType, result string) string {
	var parameters []string
	rest := "*"
	for _, input := range operator.Inputs {
		parameter := inputName(operator, input) + ": " + inputType
		if input.Repeated {
			rest += parameter
			break
		}
		if input.Optional {
			parameter += " | None = None"
		}
		parameters = append(parameters, parameter)
	}
	if len(parameters) > 0 {
		parameters = append(parameters, "/")
	}
	parameters = append(parameters, rest)
	for _, arg := range slices.Concat(operator.Args, commonArgs) {
		parameter := arg.Name + ": " + annotations[arg.Type]
		if arg.Name == "sampler" {
			parameter = "sampler: _s.Sampler"
		}
		if arg.PerSample {
			parameter += " | _s.PerSample"
		}
		if !arg.Required {
			parameter += " | None = " + literal(arg.Type, arg.Default)
		}
		parameters = append(parameters, parameter)
	}
	name := operator.Name[strings.LastIndex(operator.Name, ".")+1:]
	return fmt.Sprintf("def %s(\n    %s,\n) -> %s:", name, strings.Join(parameters, ",\n    "), result)
}

// inputName keeps a positional input, whose name callers never write, apart from the arguments.
func inputName(operator core.Operator, input core.OperatorInput) string {
	if slices.ContainsFunc(operator.Args, func(arg core.OperatorArg) bool { return arg.Name == input.Name }) {
		return input.Name + "_input"
	}
	return input.Name
}

func docstring(operator core.Operator) string {
	var entries []string
	for _, input := range operator.Inputs {
		entries = append(entries, inputName(operator, input)+": "+input.Doc)
	}
	for _, arg := range slices.Concat(operator.Args, commonArgs) {
		doc := arg.Doc
		if arg.Tuning {
			doc = "Has no effect: it only tunes DALI's internals."
		} else if arg.PerSample {
			doc += " May be another operator's output, with a value for each sample."
		}
		entries = append(entries, arg.Name+": "+doc)
	}
	var text strings.Builder
	for paragraph := range strings.SplitSeq(operator.Doc, "\n\n") {
		text.WriteString(wrap(paragraph, 4, 4) + "\n")
	}
	text.WriteString("    Args:\n")
	for _, entry := range entries {
		text.WriteString(wrap(entry, 8, 12))
	}
	text.WriteString("\n    Returns:\n" + wrap(strings.Join(operator.Outputs, ", "), 8, 8))
	if operator.Example != "" {
		text.WriteString("\n    Example:\n")
		for line := range strings.SplitSeq(operator.Example, "\n") {
			text.WriteString("        " + line + "\n")
		}
	}
	escaped := strings.NewReplacer(`\`, `\\`, `"""`, `\"\"\"`).Replace(strings.TrimSpace(text.String()))
	return `    """` + escaped + "\n    \"\"\"\n"
}

// wrap breaks text into lines, with one indentation for the first and another for the rest.
func wrap(text string, first, rest int) string {
	const width = 96
	var lines strings.Builder
	line := strings.Repeat(" ", first-1)
	for _, word := range strings.Fields(text) {
		if len(line)+1+len(word) > width {
			lines.WriteString(line + "\n")
			line = strings.Repeat(" ", rest-1)
		}
		line += " " + word
	}
	return lines.String() + line + "\n"
}

// literal writes a value of an argument type in Python.
func literal(argType string, value any) string {
	switch value := value.(type) {
	case nil:
		return "None"
	case bool:
		return map[bool]string{true: "True", false: "False"}[value]
	case string:
		return strconv.Quote(value)
	case int64:
		if strings.HasSuffix(argType, "_type") {
			return fmt.Sprintf("%s(%d)", annotations[argType], value)
		}
		return fmt.Sprint(value)
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			return fmt.Sprintf(`float("%v")`, value)
		}
		if value == math.Trunc(value) {
			return fmt.Sprintf("%.1f", value)
		}
		return fmt.Sprint(value)
	}
	var elements []string
	for _, element := range reflect.ValueOf(value).Seq2() {
		elements = append(elements, literal(argType, element.Interface()))
	}
	return "[" + strings.Join(elements, ", ") + "]"
}
