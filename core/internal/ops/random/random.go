// Package random has the operators that make random numbers.
//
// Both devices give the same values. Most draw on the host whatever their device.
package random

import (
	"fmt"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/rng"
	"godali/core/tensor"
)

var shapeLike = []op.Input{{Name: "shape_like", Optional: true, Place: op.ShapeOnly,
	Doc: "A batch whose shapes the output takes."}}

var shapeArg = op.Arg{Name: "shape", Type: op.Ints, PerSample: true,
	Doc: "The shape of each sample. Without it or shape_like, a sample is one scalar."}

// distribution reads a batch's arguments, and returns a function that draws one number of sample i.
type distribution func(ctx *op.Context, dtype tensor.DType) (draw func(i int, stream *rng.Stream) float64, err error)

type generator struct {
	dtype        tensor.DType
	distribution distribution
}

// newGenerator checks the arguments that all generators share. The first of dtypes is the default.
func newGenerator(args op.Args, dtypes []tensor.DType, distribution distribution) (op.Operator, error) {
	dtype := args.DType("dtype")
	if dtype == tensor.NoType {
		dtype = dtypes[0]
	}
	if !slices.Contains(dtypes, dtype) {
		return nil, op.BadArg("dtype", "must be one of %v, not %v", dtypes, dtype)
	}
	return &generator{dtype, distribution}, checkShape(0)(args)
}

// checkShape checks shapeArg against the input shapeLike, which has the given index.
func checkShape(like int) func(op.Args) error {
	return func(args op.Args) error {
		switch {
		case args.Inputs > like && args.Has("shape"):
			return op.BadArg("shape", "cannot be used with an input, which gives the shape too")
		case slices.ContainsFunc(args.Ints("shape"), func(extent int64) bool { return extent < 0 }):
			return op.BadArg("shape", "must have no negative extent, unlike %v", args.Ints("shape"))
		}
		return nil
	}
}

// numbersPerTask is enough to be worth waking a thread for.
const numbersPerTask = 4096

func (g *generator) Run(ctx *op.Context) ([]*op.Batch, error) {
	shapes, err := outputShapes(ctx, 0)
	if err != nil {
		return nil, err
	}
	draw, err := g.distribution(ctx, g.dtype)
	if err != nil {
		return nil, err
	}
	out, err := ctx.NewBatch(tensor.CPU, g.dtype, shapes, "")
	if err != nil {
		return nil, err
	}
	largest, store := 1, op.StoreFor(g.dtype)
	for i := range ctx.Len() {
		largest = max(largest, shapes.Volume(i))
	}
	ctx.Parallel(ctx.Len(), max(numbersPerTask/largest, 1), func(from, to int) {
		stream := new(rng.Stream)
		for i := from; i < to; i++ {
			*stream = ctx.Random(i)
			for element := range shapes.Volume(i) {
				store(out.Addrs[i], element, draw(i, stream))
			}
		}
	})
	return []*op.Batch{out}, nil
}

func outputShapes(ctx *op.Context, like int) (tensor.Shapes, error) {
	if len(ctx.Inputs) > like {
		return ctx.Inputs[like].Shapes, nil
	}
	return ctx.Shapes("shape")
}

// checkSamples applies the check of a constant argument to each value of a per-sample one.
func checkSamples(ctx *op.Context, name string, check func(numbers []float64) error) (op.Values, error) {
	values := ctx.Values(name)
	for i := 0; i < ctx.Len() && ctx.Args.PerSample(name); i++ {
		if err := check(values.At(i)); err != nil {
			return values, fmt.Errorf("sample %d: %w", i, err)
		}
	}
	return values, nil
}
