// Package formula is how operators use the pointwise primitive. They return expressions, which the
// executor computes unless their consumers take them into a larger one.
package formula

import (
	"errors"
	"fmt"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops"
)

// Link is an operator that fuses with the pointwise operators before and after it. It reads its
// inputs only through Of.
type Link func(ctx *op.Context) (*op.Batch, error)

// Head is an operator that needs its inputs in memory, and fuses with the operators after it.
type Head func(ctx *op.Context) (*op.Batch, error)

// Run implements op.Operator.
func (l Link) Run(ctx *op.Context) ([]*op.Batch, error) { return op.Func(l).Run(ctx) }

// Run implements op.Operator.
func (h Head) Run(ctx *op.Context) ([]*op.Batch, error) { return op.Func(h).Run(ctx) }

// Formulates implements op.Formulator.
func (Head) Formulates() {}

// Formulates implements op.Formulator.
func (Link) Formulates() {}

// ReadsFormulas implements op.FormulaReader.
func (Link) ReadsFormulas() {}

// pending is an operator's expression, and its op.Pending.
type pending struct {
	ctx     *op.Context
	root    *cudaops.Expr
	shapes  tensor.Shapes
	layout  string
	settled bool
}

// Of returns the elements of a batch on the operator's device. They broadcast as in NumPy.
func Of(batch *op.Batch) *cudaops.Expr {
	if p, ok := batch.Pending.(*pending); ok {
		return p.root
	}
	return cudaops.Load(batch.DType, cudaops.Operand{Shapes: batch.Shapes, Addrs: batch.Addrs})
}

// Component returns index k of the last dimension, which has the given extent, of a batch in
// memory. That dimension stays, with an extent of 1.
func Component(batch *op.Batch, k, extent int) *cudaops.Expr {
	addrs := make([]uintptr, batch.Len())
	for i, addr := range batch.Addrs {
		addrs[i] = addr + uintptr(k*batch.DType.Size())
	}
	return cudaops.Load(batch.DType, cudaops.Operand{Shapes: WithLast(batch.Shapes, 1), Step: extent, Addrs: addrs})
}

// WithLast returns the shapes with another extent in their last dimension.
func WithLast(shapes tensor.Shapes, extent int) tensor.Shapes {
	shapes = shapes.Clone()
	for i := range shapes.Len() {
		shapes.At(i)[shapes.Rank()-1] = extent
	}
	return shapes
}

// Result returns an operator's output, pending. All that the expression reads must broadcast to the
// shapes.
func Result(ctx *op.Context, root *cudaops.Expr, shapes tensor.Shapes, layout string) (*op.Batch, error) {
	// A part that broadcasting would compute many times over is worth a launch of its own.
	const manyTimes, manyElements = 8, 1 << 20
	total := elements(shapes)
	err := settleInputs(ctx, func(p *pending) bool { return total > max(manyElements, manyTimes*elements(p.shapes)) })
	return &op.Batch{DType: root.Type, Layout: layout, Shapes: shapes, Device: ctx.Device,
		Pending: &pending{ctx: ctx, root: root.As(root.Type), shapes: shapes, layout: layout}}, err
}

// Compute returns an expression's values at once, for an operator that goes on to read them.
func Compute(ctx *op.Context, root *cudaops.Expr, shapes tensor.Shapes, layout string) (*op.Batch, error) {
	return (&pending{ctx: ctx, root: root, shapes: shapes, layout: layout}).Compute(nil)
}

// Converted returns a batch in memory with the given type.
func Converted(ctx *op.Context, batch *op.Batch, dtype tensor.DType) (*op.Batch, error) {
	if batch.DType == dtype {
		return batch, nil
	}
	return Compute(ctx, Of(batch).Convert(dtype), batch.Shapes, batch.Layout)
}

func elements(shapes tensor.Shapes) (total int) {
	for i := range shapes.Len() {
		total += shapes.Volume(i)
	}
	return total
}

// settleInputs computes the chosen pending inputs, and makes their expressions plain loads.
func settleInputs(ctx *op.Context, chosen func(*pending) bool) error {
	for _, input := range ctx.Inputs {
		if p, ok := input.Pending.(*pending); ok && !p.settled && chosen(p) {
			computed, err := p.Compute(nil)
			if err != nil {
				return err
			}
			*p.root, p.settled = *Of(computed), true
		}
	}
	return nil
}

// Compute implements op.Pending.
func (p *pending) Compute([]op.Region) (*op.Batch, error) {
	if err := cudaops.CheckElements(p.shapes); err != nil {
		return nil, err
	}
	output, err := p.ctx.NewBatch(p.ctx.Device, p.root.Type, p.shapes, p.layout)
	if err != nil {
		return nil, err
	}
	err = cudaops.Pointwise(p.ctx.Queue(), p.root, p.shapes, output.Addrs)
	if errors.Is(err, cudaops.ErrTooInvolved) {
		if err = settleInputs(p.ctx, func(*pending) bool { return true }); err == nil {
			err = cudaops.Pointwise(p.ctx.Queue(), p.root, p.shapes, output.Addrs)
		}
	}
	return output, err
}

// Broadcast returns the shapes that all the given ones broadcast to.
func Broadcast(ctx *op.Context, operands ...tensor.Shapes) (tensor.Shapes, error) {
	rank := 0
	for _, operand := range operands {
		rank = max(rank, operand.Rank())
	}
	shapes := tensor.NewShapes(ctx.Len(), rank).Only()
	for i := range ctx.Len() {
		for _, operand := range operands {
			own := operand.At(i)
			joint := shapes.At(i)[rank-len(own):]
			for d, extent := range own {
				if extent != 1 && joint[d] != 1 && extent != joint[d] {
					ctx.Fail(i, fmt.Errorf("the shapes %v and %v do not broadcast", shapes.At(i), own))
					return shapes, op.ErrSamples
				}
				if extent != 1 {
					joint[d] = extent
				}
			}
		}
	}
	return shapes, nil
}
