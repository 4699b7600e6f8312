package copying

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/strided"
	"godali/cudaops"
)

func init() {
	inputs := []op.Input{{Name: "inputs", Repeated: true, Doc: "Batches of one type."}}
	op.Register(op.Schema{
		Name:    "cat",
		Doc:     "Joins the inputs' samples along a dimension. Their other extents must be equal.",
		Example: `rgba = fn.cat(images, masks, axis_name="C")`,
		Inputs:  inputs,
		Outputs: []string{"joined"},
		Args: []op.Arg{
			{Name: "axis", Type: op.Int, Default: 0, Doc: "The dimension. A negative one counts from the last."},
			{Name: "axis_name", Type: op.String, Doc: "The same by its letter in the layout, in place of `axis`."},
		},
		New: op.Checked(op.Func(cat), op.Exclusive("axis", "axis_name"), op.Letter("axis_name")),
	})
	op.Register(op.Schema{
		Name:    "stack",
		Doc:     "Joins the inputs' samples, which have one shape, along a new dimension.",
		Example: `views = fn.stack(first, second, axis_name="F")`,
		Inputs:  inputs,
		Outputs: []string{"stacked"},
		Args: []op.Arg{
			{Name: "axis", Type: op.Int, Default: 0, Doc: "The new dimension's place in the output. A negative one counts from the last."},
			{Name: "axis_name", Type: op.String, Doc: "The new dimension's letter. Without it the output has no layout."},
		},
		New: op.Checked(op.Func(stack), op.Letter("axis_name")),
	})
}

// sharedLayout checks that the inputs are alike but for their extents.
func sharedLayout(inputs []*op.Batch) (layout string, err error) {
	first := inputs[0]
	for n, input := range inputs {
		layout = cmp.Or(layout, input.Layout)
		if input.DType != first.DType || input.Shapes.Rank() != first.Shapes.Rank() || cmp.Or(input.Layout, layout) != layout {
			return "", fmt.Errorf("input %d is %v in %d dimensions with the layout %q, unlike the %v in %d with %q before it",
				n, input.DType, input.Shapes.Rank(), input.Layout, first.DType, first.Shapes.Rank(), layout)
		}
	}
	return layout, nil
}

func cat(ctx *op.Context) (*op.Batch, error) {
	layout, err := sharedLayout(ctx.Inputs)
	if err != nil {
		return nil, err
	}
	dim, err := op.Dim("axis", float64(ctx.Args.Int("axis")), ctx.Inputs[0].Shapes.Rank())
	if err != nil {
		return nil, err
	}
	if name := ctx.Args.String("axis_name"); name != "" {
		if dim = strings.Index(layout, name); dim < 0 {
			return nil, op.BadArg("axis_name", "is %q, which the layout %q lacks", name, layout)
		}
	}
	return join(ctx, ctx.Inputs, dim, layout)
}

func stack(ctx *op.Context) (*op.Batch, error) {
	layout, err := sharedLayout(ctx.Inputs)
	if err != nil {
		return nil, err
	}
	rank := ctx.Inputs[0].Shapes.Rank()
	dim, err := op.Dim("axis", float64(ctx.Args.Int("axis")), rank+1)
	if err != nil {
		return nil, err
	}
	if ctx.Args.Has("axis_name") && len(layout) != rank {
		return nil, op.BadArg("axis_name", "needs inputs with a layout")
	}
	parts := make([]*op.Batch, len(ctx.Inputs))
	for n, input := range ctx.Inputs {
		part := *input
		part.Shapes, parts[n] = input.Shapes.Insert(dim, 1), &part
	}
	return join(ctx, parts, dim, op.InsertLetter(layout, rank, dim, ctx.Args.String("axis_name")))
}

func join(ctx *op.Context, parts []*op.Batch, dim int, layout string) (*op.Batch, error) {
	shapes := parts[0].Shapes.Clone()
	for _, part := range parts[1:] {
		for i := range shapes.Len() {
			shapes.At(i)[dim] += part.Shapes.At(i)[dim]
		}
	}
	return strided.Build(ctx, parts[0].DType, shapes, layout, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		start := 0
		for n, part := range parts {
			source := strided.View(part, i)
			place := target.Narrow(dim, start, source.Extents[dim])
			if !slices.Equal(place.Extents[:], source.Extents[:]) {
				return fmt.Errorf("the shape %v of input %d does not match the shape %v of input 0",
					ctx.Inputs[n].Shapes.At(i), n, ctx.Inputs[0].Shapes.At(i))
			}
			copier.Copy(place, source)
			start += source.Extents[dim]
		}
		return nil
	})
}
