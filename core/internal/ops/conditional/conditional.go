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
		Doc: "Divides a batch between two branches. An operator that takes one of the parts runs on its " +
			"samples alone. With `enable_conditionals=True`, Python's `if` does this.",
		Example: "chosen, others = fn._conditional.split(images, predicate=fn.random.coin_flip())",
		Inputs:  []op.Input{{Name: "input", Doc: "Any batch."}},
		Outputs: []string{"chosen", "others"},
		Args:    []op.Arg{op.PredicateArg},
		New:     op.Checked(split{}),
	})
	op.Register(op.Schema{
		Name:    "_conditional.merge",
		Doc:     "Joins the results of two branches into one batch, in the order that the samples had before.",
		Example: "images = fn._conditional.merge(fn.flip(chosen), others, predicate=coin)",
		Inputs: []op.Input{{Name: "chosen", Doc: "The result where the predicate holds."},
			{Name: "others", Doc: "The result elsewhere, with the same type, dimensions and layout."}},
		Outputs: []string{"merged"},
		Args:    []op.Arg{op.PredicateArg},
		New:     op.Checked(merge{}),
	})
}

type split struct{}

func (split) Splits() {}

func (split) Run(ctx *op.Context) ([]*op.Batch, error) {
	return []*op.Batch{ctx.Inputs[0], ctx.Inputs[0]}, nil
}

type merge struct{}

func (merge) Merges() {}

func (merge) Run(ctx *op.Context) ([]*op.Batch, error) {
	chosen, others := ctx.Inputs[0], ctx.Inputs[1]
	if chosen == nil || others == nil {
		return []*op.Batch{cmp.Or(chosen, others)}, nil
	}
	if err := checkAlike(chosen, others); err != nil {
		return nil, err
	}
	merged := &op.Batch{DType: chosen.DType, Layout: cmp.Or(chosen.Layout, others.Layout), Device: chosen.Device,
		Shapes: tensor.NewShapes(ctx.Len(), chosen.Shapes.Rank()), Addrs: make([]uintptr, ctx.Len()),
		Blocks: slices.Clone(chosen.Blocks)}
	for _, block := range others.Blocks {
		if !slices.Contains(chosen.Blocks, block) {
			merged.Blocks = append(merged.Blocks, block)
		}
	}
	type origin struct{ side, index int }
	predicate, origins, taken := ctx.Values(op.PredicateArg.Name), make([]origin, ctx.Len()), [2]int{}
	for i := range origins {
		side := 0
		if predicate.Scalar(i) == 0 {
			side = 1
		}
		origins[i] = origin{side, taken[side]}
		copy(merged.Shapes.At(i), ctx.Inputs[side].Shapes.At(taken[side]))
		merged.Addrs[i] = ctx.Inputs[side].Addrs[taken[side]]
		taken[side]++
	}
	sources := [2]func(int) string{chosen.Source, others.Source}
	merged.Source = func(i int) string {
		if source := sources[origins[i].side]; source != nil {
			return source(origins[i].index)
		}
		return ""
	}
	return []*op.Batch{merged}, nil
}

func checkAlike(chosen, others *op.Batch) error {
	switch {
	case chosen.DType != others.DType:
		return fmt.Errorf("the branches give the types %v and %v", chosen.DType, others.DType)
	case chosen.Shapes.Rank() != others.Shapes.Rank():
		return fmt.Errorf("the branches give samples of %d and %d dimensions", chosen.Shapes.Rank(), others.Shapes.Rank())
	case chosen.Layout != others.Layout && chosen.Layout != "" && others.Layout != "":
		return fmt.Errorf("the branches give the layouts %q and %q", chosen.Layout, others.Layout)
	}
	return nil
}
