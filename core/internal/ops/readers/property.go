package readers

import (
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "get_property",
		Doc:     "Gives a property of each sample, as the uint8 bytes of a text.",
		Example: `names = fn.get_property(jpegs, key="source_info")`,
		Inputs:  []op.Input{{Name: "input", Place: op.ShapeOnly, Doc: "Any batch."}},
		Outputs: []string{"property"},
		Args: []op.Arg{{Name: "key", Type: op.String, Required: true,
			Doc: `"source_info", which says where a sample came from, or "layout".`}},
		New: func(args op.Args) (op.Operator, error) {
			if key := args.String("key"); key != "source_info" && key != "layout" {
				return nil, op.BadArg("key", `must be "source_info" or "layout", not %q`, key)
			}
			return property{}, nil
		},
	})
}

type property struct{}

func (property) Run(ctx *op.Context) ([]*op.Batch, error) {
	input, texts, shapes := ctx.Inputs[0], make([]string, ctx.Len()), tensor.NewShapes(ctx.Len(), 1)
	for i := range texts {
		if ctx.Args.String("key") == "layout" {
			texts[i] = input.Layout
		} else if input.Source != nil {
			texts[i] = input.Source(i)
		}
		shapes.At(i)[0] = len(texts[i])
	}
	output, err := ctx.NewBatch(tensor.CPU, tensor.Uint8, shapes, "")
	if err != nil {
		return nil, err
	}
	for i, text := range texts {
		copy(output.Bytes(i), text)
	}
	return []*op.Batch{output}, nil
}
