// Package conditional has the operators that an `if` on per-sample values is made of. Neither
// touches an element.
package conditional

import (
	"cmp"
	"fmt"
	"slices"

	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name: "_conditional.split",
		Doc: "Divides a batch between branches. An operator that takes one of the parts runs on its " +
			"samples alone. With `enable_conditionals=True`, Python's `if` does this.",
		Example: "chosen, others = fn._conditional.split(images, predicate=fn.random.coin_flip())",
		Inputs:  []op.Input{{Name: "input", Doc: "Any batch."}},
		Outputs: []string{"chosen", "others"},
		Args:    []op.Arg{op.PredicateArg, casesArg},
		New:     newSplit,
	})
	op.Register(op.Schema{
		Name:    "_conditional.merge",
		Doc:     "Joins the results of branches into one batch, in the order that the samples had before.",
		Example: "images = fn._conditional.merge(fn.flip(chosen), others, predicate=coin)",
		Inputs: []op.Input{{Name: "results", Repeated: true,
			Doc: "The result of each branch, all of one type, number of dimensions and layout."}},
		Outputs: []string{"merged"},
		Args: []op.Arg{op.PredicateArg, casesArg, {Name: "absent", Type: op.Ints,
			Doc: "The branches whose samples never use the result, as they have returned. Their inputs are not read."}},
		New: newMerge,
	})
}

var casesArg = op.Arg{Name: "cases", Type: op.Int, Doc: "The number of branches, if the predicate is an index."}

const maxCases = 1024

func forkOf(args op.Args) (op.Fork, error) {
	cases := args.Int(casesArg.Name)
	if args.Has(casesArg.Name) && (cases < 1 || cases > maxCases) {
		return 0, op.BadArg(casesArg.Name, "must be from 1 to %d, not %d", maxCases, cases)
	}
	return op.Fork(cases), nil
}

type split struct{ op.Fork }

func newSplit(args op.Args) (op.Operator, error) {
	fork, err := forkOf(args)
	return split{fork}, err
}

func (s split) Splits() op.Fork  { return s.Fork }
func (s split) OutputCount() int { return s.Sides() }

func (s split) Run(ctx *op.Context) ([]*op.Batch, error) {
	return slices.Repeat(ctx.Inputs, s.Sides()), nil
}

type merge struct{ op.Fork }

func newMerge(args op.Args) (op.Operator, error) {
	fork, err := forkOf(args)
	if err == nil && args.Inputs != fork.Sides() {
		err = fmt.Errorf("takes an input for each of its %d branches, not %d", fork.Sides(), args.Inputs)
	}
	return merge{fork}, err
}

func (m merge) Merges() op.Fork { return m.Fork }

func (m merge) Run(ctx *op.Context) ([]*op.Batch, error) {
	parts := slices.Clone(ctx.Inputs)
	for side, part := range parts {
		if part != nil && part.DType == tensor.NoType || slices.Contains(ctx.Args.Ints("absent"), int64(side)) {
			parts[side] = nil
		}
	}
	merged, first := &op.Batch{DType: tensor.NoType, Device: ctx.Device, Addrs: make([]uintptr, ctx.Len())}, cmp.Or(parts...)
	if first == nil {
		// Only an outer merge sees this batch, and takes it for absent too.
		merged.Shapes = tensor.NewShapes(ctx.Len(), 1)
		return []*op.Batch{merged}, nil
	}
	merged.DType, merged.Shapes = first.DType, tensor.NewShapes(ctx.Len(), first.Shapes.Rank())
	for _, part := range parts {
		if part == nil {
			continue
		}
		if err := include(merged, part); err != nil {
			return nil, err
		}
	}
	type origin struct {
		*op.Batch
		index int
	}
	predicate, origins, taken := ctx.Values(op.PredicateArg.Name), make([]origin, ctx.Len()), make([]int, m.Sides())
	for i := range origins {
		side := m.Side(predicate.Scalar(i))
		from := origin{parts[side], taken[side]}
		if from.Batch == nil {
			from = origin{first, 0}
		}
		copy(merged.Shapes.At(i), from.Shapes.At(from.index))
		merged.Addrs[i], origins[i] = from.Addrs[from.index], from
		taken[side]++
	}
	merged.Source = func(i int) string {
		if from := origins[i]; from.Source != nil {
			return from.Source(from.index)
		}
		return ""
	}
	return []*op.Batch{merged}, nil
}

// include checks that a branch's result fits the others, and adds its layout and its memory.
func include(merged, part *op.Batch) error {
	merged.Layout = cmp.Or(merged.Layout, part.Layout)
	switch {
	case merged.DType != part.DType:
		return fmt.Errorf("the branches give the types %v and %v", merged.DType, part.DType)
	case merged.Shapes.Rank() != part.Shapes.Rank():
		return fmt.Errorf("the branches give samples of %d and %d dimensions", merged.Shapes.Rank(), part.Shapes.Rank())
	case part.Layout != merged.Layout && part.Layout != "":
		return fmt.Errorf("the branches give the layouts %q and %q", merged.Layout, part.Layout)
	}
	for _, block := range part.Blocks {
		if !slices.Contains(merged.Blocks, block) {
			merged.Blocks = append(merged.Blocks, block)
		}
	}
	return nil
}
