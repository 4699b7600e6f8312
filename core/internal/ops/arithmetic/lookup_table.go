package arithmetic

import (
	"bytes"
	"fmt"
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	op.Register(op.Schema{
		Name:    "lookup_table",
		Doc:     "Replaces each integer by the value of that key.",
		Example: "classes = fn.lookup_table(masks, keys=[7, 8, 11], values=[0, 1, 2], default_value=255, dtype=types.UINT8)",
		Inputs:  []op.Input{{Name: "input", Doc: "Integers."}},
		Outputs: []string{"values"},
		Args: []op.Arg{
			{Name: "keys", Type: op.Ints, Doc: "Integers from 0 to 65535. Of equal ones the last counts."},
			{Name: "values", Type: op.Floats, Doc: "A value for each key."},
			{Name: "default_value", Type: op.Float, Default: 0.0, Doc: "The value of all other integers."},
			{Name: "dtype", Type: op.DataType, Default: tensor.Float32, Doc: "The output's type."},
			{Name: "output_dtype", Type: op.DataType, Doc: "An older name for `dtype`."},
		},
		New: newLookupTable,
	})
}

func newLookupTable(args op.Args) (op.Operator, error) {
	keys, values, dtype := args.Ints("keys"), args.Floats("values"), args.DTypeOr(tensor.Float32)
	if len(keys) != len(values) {
		return nil, op.BadArg("values", "has %d numbers for %d keys", len(values), len(keys))
	}
	entries := 1
	for _, key := range keys {
		if key < 0 || key > math.MaxUint16 {
			return nil, op.BadArg("keys", "must be from 0 to %d, not %d", math.MaxUint16, key)
		}
		entries = max(entries, int(key)+2)
	}
	table := bytes.Repeat(op.AppendNumber(nil, dtype, args.Float("default_value")), entries)
	for n, key := range keys {
		copy(table[int(key)*dtype.Size():], op.AppendNumber(nil, dtype, values[n]))
	}
	return formula.Link(func(ctx *op.Context) (*op.Batch, error) {
		input := ctx.Inputs[0]
		if input.DType.IsFloat() {
			return nil, fmt.Errorf("the input must be integers, not %v", input.DType)
		}
		return formula.Result(ctx, formula.Of(input).LookUp(dtype, cudaops.Operand{Host: table}, entries), input.Shapes, input.Layout)
	}), op.Exclusive("dtype", "output_dtype")(args)
}
