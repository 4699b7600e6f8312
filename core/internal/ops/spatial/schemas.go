package spatial

import (
	"fmt"
	"strings"

	"godali/core/internal/op"
	"godali/cudaops"
)

// ImagesInput declares an input with one of ImageLayouts.
var ImagesInput = op.Input{Name: "input", Doc: "Images, with any channels first or last, or sequences of them."}

// DTypeArg chooses the output's type.
var DTypeArg = op.Arg{Name: "dtype", Type: op.DataType,
	Doc: "The output's type; the input's by default. Integers are rounded and saturate."}

// ImageLayouts are those of images, and of sequences of them.
var ImageLayouts = []string{"HW", "HWC", "CHW", "FHW", "FHWC", "FCHW"}

// RegisterTwice adds an operator under its plain name, and under experimental, where DALI has it.
func RegisterTwice(schema op.Schema) {
	op.Register(schema)
	schema.Doc = fmt.Sprintf("The same as `fn.%s`. %s", schema.Name, schema.Doc)
	schema.Example = strings.Replace(schema.Example, "fn."+schema.Name, "fn.experimental."+schema.Name, 1)
	schema.Name = "experimental." + schema.Name
	op.Register(schema)
}

// BorderModes are OpenCV's names of the borders.
var BorderModes = map[string]cudaops.Border{"constant": cudaops.Constant, "replicate": cudaops.Clamp,
	"reflect": cudaops.Reflect1001, "reflect_101": cudaops.Reflect101, "wrap": cudaops.Wrap}

// BorderModeArg declares the argument that is one of BorderModes, given what the constant is.
func BorderModeArg(constant string) op.Arg {
	return op.Arg{Name: "border_mode", Type: op.String, Default: "constant", Doc: "What precedes `abcd`: `replicate` (`aaa`), " +
		"`reflect` (`cba`), `reflect_101` (`dcb`), `wrap` (`bcd`) or `constant`, which is " + constant + "."}
}
