package random

import (
	"fmt"
	"math"
	"sort"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/internal/rng"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "random.choice",
		Doc:     "Draws entries along the first dimension of each sample, with replacement. A scalar n stands for the integers below n.",
		Example: "angle = fn.random.choice([0, 90, 180, 270], p=[0.7, 0.1, 0.1, 0.1])",
		Inputs:  []op.Input{{Name: "a", Place: op.OnHost, Doc: "The entries to choose from, or their number."}, shapeLike[0]},
		Outputs: []string{"chosen"},
		Args: []op.Arg{
			{Name: "p", Type: op.Floats, PerSample: true, Doc: "The chance of each entry, with a sum of 1. By default all are equal."},
			shapeArg,
			op.SeedArg,
		},
		New: op.Checked(op.Func(choice), checkShape(1)),
	})
}

// chooser draws indexes below count.
type chooser struct {
	count int
	sums  []float64 // of the chances up to each index; empty if they are equal
}

func (c *chooser) reset(count float64, chances []float64, weighted bool) error {
	if count < 1 || count > 1<<53 {
		return fmt.Errorf("there must be 1 to 2^53 entries to choose from, not %v", count)
	}
	c.count, c.sums = int(count), c.sums[:0]
	sum := 0.0
	for _, chance := range chances {
		sum += chance
		c.sums = append(c.sums, sum)
	}
	if weighted && (len(chances) != c.count || math.Abs(sum-1) > 1e-3) {
		return op.BadArg("p", "must have %d numbers with a sum of 1, not %d with a sum of %v", c.count, len(chances), sum)
	}
	return nil
}

func (c *chooser) draw(random *rng.Stream) int {
	if len(c.sums) == 0 {
		return random.IntN(c.count)
	}
	point := random.Float64() * c.sums[c.count-1]
	return sort.Search(c.count-1, func(n int) bool { return c.sums[n] > point })
}

func choice(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	draws, err := outputShapes(ctx, 1)
	if err != nil {
		return nil, err
	}
	chances, err := ctx.Within("p", 0, 1)
	if err != nil {
		return nil, err
	}
	var counts op.Values
	scalars := input.Shapes.Rank() == 0
	if scalars && input.DType.IsFloat() {
		return nil, fmt.Errorf("a scalar input must be an integer, not %v", input.DType)
	} else if scalars {
		counts = op.Numbers(input)
	}
	shapes := draws.Map(draws.Rank()+max(input.Shapes.Rank()-1, 0), func(i int, from, to []int) {
		if copy(to, from); !scalars {
			copy(to[len(from):], input.Shapes.At(i)[1:])
		}
	})
	layout := ""
	if draws.Rank() <= 1 && input.Layout != "" {
		layout = input.Layout[1-draws.Rank():]
	}
	output, err := ctx.NewBatch(tensor.CPU, input.DType, shapes, layout)
	if err != nil {
		return nil, err
	}
	var choices chooser
	store, weighted := op.StoreFor(input.DType), ctx.Args.Has("p")
	return output, window.EachSample(ctx, ctx.Len(), func(i int) error {
		var count float64
		if scalars {
			count = counts.Scalar(i)
		} else {
			count = float64(input.Shapes.At(i)[0])
		}
		if err := choices.reset(count, chances.At(i), weighted); err != nil || output.Size(i) == 0 {
			return err
		}
		random, entries, chosen, size := ctx.Random(i), input.Bytes(i), output.Bytes(i), input.Size(i)/choices.count
		for n := range draws.Volume(i) {
			if index := choices.draw(&random); scalars {
				store(output.Addrs[i], n, float64(index))
			} else {
				copy(chosen[n*size:], entries[index*size:][:size])
			}
		}
		return nil
	})
}
