package main

import (
	"fmt"
	"strings"

	"godali/core"
)

const referenceHead = "# Operators\n\n" +
	"`make reference` writes this page from the operators' schemas. Each operator is a function of `godali.fn`.\n" +
	"[migrating.md](migrating.md) lists the differences from DALI. `help()` describes the Python forms of\n" +
	"`external_source` and `readers.tfrecord`, whose entries here are those of the core.\n\n" +
	"![One photograph under each augmentation](gallery.jpg)\n\n" +
	"The photograph of Eileen Collins is NASA's, in the public domain, as scikit-image ships it.\n" +
	"`scripts/gallery.py` has the call for each picture.\n\n" +
	"An argument marked * may be another operator's output, with a value for each sample. Every operator also\n" +
	"takes these, and DALI's `bytes_per_sample_hint` and `seed`; only random operators use the seed.\n\n"

// reference returns docs/operators.md.
func reference(operators []core.Operator) string {
	var index, entries strings.Builder
	groups, names := map[string][]string{}, []string{""}
	for _, operator := range operators {
		if strings.HasPrefix(operator.Name, "_") {
			continue
		}
		dot := strings.LastIndex(operator.Name, ".")
		group := operator.Name[:max(dot, 0)]
		if groups[group] == nil && group != "" {
			names = append(names, group)
		}
		link := fmt.Sprintf("[%s](#%s)", operator.Name[dot+1:], strings.ReplaceAll(operator.Name, ".", ""))
		groups[group] = append(groups[group], link)
		entries.WriteString(entry(operator))
	}
	index.WriteString("| Module | Operators |\n| --- | --- |\n")
	for _, group := range names {
		index.WriteString(row(code(strings.TrimSuffix("fn."+group, ".")), strings.Join(groups[group], ", ")))
	}
	return referenceHead + argumentTable(commonArgs) + "\n## Index\n\n" + index.String() + entries.String()
}

func code(text string) string { return "`" + text + "`" }

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.NewReplacer("|", `\|`, "\n", " ").Replace(cell)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func entry(operator core.Operator) string {
	text := fmt.Sprintf("\n## %s\n\n%s\n\n", operator.Name, operator.Doc)
	if operator.Example != "" {
		text += "```python\n" + operator.Example + "\n```\n\n"
	}
	for _, input := range operator.Inputs {
		kind := "Input"
		if input.Repeated {
			kind = "Inputs"
		} else if input.Optional {
			kind = "Optional input"
		}
		text += strings.TrimSuffix(fmt.Sprintf("- %s %s: %s", kind, code(input.Name), input.Doc), ": ") + "\n"
	}
	text += "- Returns: " + strings.Join(operator.Outputs, "; ") + ".\n"
	if operator.CPUOnly {
		text += "- Runs only on the CPU.\n"
	}
	var used []core.OperatorArg
	var unused []string
	for _, arg := range operator.Args {
		if !arg.Tuning {
			used = append(used, arg)
		} else if arg.Name != "seed" && arg.Name != "bytes_per_sample_hint" {
			unused = append(unused, code(arg.Name))
		}
	}
	if len(unused) > 0 {
		text += "- Accepted without effect: " + strings.Join(unused, ", ") + ".\n"
	}
	if len(used) > 0 {
		text += "\n" + argumentTable(used)
	}
	return text
}

// members names the values of the enumerations that have a default somewhere, by their numbers.
var members = map[string][]string{
	"data_type":   strings.Fields("UINT8 UINT16 UINT32 UINT64 INT8 INT16 INT32 INT64 FLOAT16 FLOAT FLOAT64 BOOL"),
	"image_type":  strings.Fields("RGB BGR GRAY YCbCr ANY_DATA"),
	"interp_type": strings.Fields("INTERP_NN INTERP_LINEAR INTERP_CUBIC INTERP_LANCZOS3 INTERP_TRIANGULAR INTERP_GAUSSIAN"),
}

func argumentTable(args []core.OperatorArg) string {
	text := "| Argument | Type | Default | Meaning |\n| --- | --- | --- | --- |\n"
	for _, arg := range args {
		name, value := code(arg.Name), ""
		if arg.PerSample {
			name += ` \*`
		}
		switch number, isNumber := arg.Default.(int64); {
		case arg.Required:
			value = "required"
		case isNumber && number >= 0 && int(number) < len(members[arg.Type]):
			value = code("types." + members[arg.Type][number])
		case arg.Default != nil:
			value = code(literal(arg.Type, arg.Default))
		}
		text += row(name, strings.ReplaceAll(arg.Type, "_", " "), value, arg.Doc)
	}
	return text
}
