// Package strided is how operators use the strided copy.
package strided

import (
	"fmt"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/cudaops"
)

// View returns sample i of a batch in memory.
func View(batch *op.Batch, i int) cudaops.View {
	return cudaops.Dense(batch.Addrs[i], batch.Shapes.At(i), batch.DType.Size())
}

// Writer plans the copies and fills that make sample i.
type Writer func(copier *cudaops.Copier, i int, target cudaops.View) error

// Build returns a new batch that one launch writes. A sample for which write gives an error fails.
func Build(ctx *op.Context, dtype tensor.DType, shapes tensor.Shapes, layout string, write Writer) (*op.Batch, error) {
	rank := shapes.Rank()
	for _, input := range ctx.Inputs {
		rank = max(rank, input.Shapes.Rank())
	}
	if rank > cudaops.MaxViewRank {
		return nil, fmt.Errorf("the samples have %d dimensions, and the most is %d", rank, cudaops.MaxViewRank)
	}
	if err := cudaops.CheckElements(shapes); err != nil {
		return nil, err
	}
	output, err := ctx.NewBatch(ctx.Device, dtype, shapes, layout)
	if err != nil {
		return nil, err
	}
	return output, Paint(ctx, output, write)
}

// Paint writes over a batch that the operator has built, in a further launch.
func Paint(ctx *op.Context, output *op.Batch, write Writer) error {
	var copier cudaops.Copier
	err := window.EachSample(ctx, output.Len(), func(i int) error { return write(&copier, i, View(output, i)) })
	if err != nil {
		return err
	}
	return copier.Launch(ctx.Queue())
}

// Clone copies a batch into memory that the operator may change.
func Clone(ctx *op.Context, batch *op.Batch) (*op.Batch, error) {
	return Build(ctx, batch.DType, batch.Shapes, batch.Layout, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		copier.Copy(target, View(batch, i))
		return nil
	})
}

// Filler makes fills from an argument that has one number, or one for each channel.
type Filler struct {
	name       string
	values     op.Values
	dtype      tensor.DType
	channelDim int
	room       []byte
}

// NewFiller reads the argument.
func NewFiller(ctx *op.Context, name string, dtype tensor.DType, layout string) *Filler {
	return &Filler{name: name, values: ctx.Values(name), dtype: dtype, channelDim: strings.IndexByte(layout, 'C')}
}

// For returns the fill of sample i, until the next call.
func (f *Filler) For(i int, target cudaops.View) (cudaops.Fill, error) {
	numbers := f.values.At(i)
	switch {
	case len(numbers) == 1:
	case f.channelDim < 0:
		return cudaops.Fill{}, op.BadArg(f.name, "has %d numbers, but the layout has no channels (C)", len(numbers))
	case len(numbers) != target.Extents[f.channelDim]:
		return cudaops.Fill{}, op.BadArg(f.name, "has %d numbers for %d channels", len(numbers), target.Extents[f.channelDim])
	}
	f.room = op.AppendTruncated(f.room[:0], f.dtype, numbers...)
	return cudaops.Fill{Elements: f.room, Dim: f.channelDim}, nil
}

// Window is cudaops.Copier.Window with the fill of sample i.
func (f *Filler) Window(copier *cudaops.Copier, i int, target, source cudaops.View, anchor []int) error {
	fill, err := f.For(i, target)
	if err == nil {
		copier.Window(target, source, anchor, fill)
	}
	return err
}

// Sequences is the input that CheckSequences checks.
var Sequences = op.Input{Name: "sequences", Doc: "Samples whose first dimension is frames: a layout must start with F."}

// CheckSequences refuses a batch whose first dimension cannot be frames.
func CheckSequences(batch *op.Batch) error {
	if batch.Shapes.Rank() == 0 || batch.Layout != "" && batch.Layout[0] != 'F' {
		return fmt.Errorf("the input must be sequences, but has %d dimensions and the layout %q", batch.Shapes.Rank(), batch.Layout)
	}
	return nil
}
