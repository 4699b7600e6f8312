// Package copying holds the operators that move elements without computing on them.
package copying

import (
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/strided"
	"godali/cudaops"
)

var anyInput = op.Input{Name: "input", Doc: "Samples of any type, with up to 8 dimensions."}

var flips = []struct{ name, letter string }{{"horizontal", "W"}, {"vertical", "H"}, {"depthwise", "D"}}

func init() {
	op.Register(op.Schema{
		Name:    "flip",
		Doc:     "Mirrors images, sequences or volumes.",
		Example: "images = fn.flip(images, horizontal=fn.random.coin_flip())",
		Inputs:  []op.Input{{Name: "input", Doc: "Images, sequences or volumes of any type."}},
		Outputs: []string{"flipped"},
		Args: []op.Arg{
			{Name: "horizontal", Type: op.Int, Default: 1, PerSample: true, Doc: "Swaps left and right, unless it is 0."},
			{Name: "vertical", Type: op.Int, Default: 0, PerSample: true, Doc: "Swaps top and bottom, unless it is 0."},
			{Name: "depthwise", Type: op.Int, Default: 0, PerSample: true, Doc: "Swaps a volume's front and back, unless it is 0."},
		},
		New: op.Checked(op.Func(flip)),
	})
	op.Register(op.Schema{
		Name:    "transpose",
		Doc:     "Reorders the dimensions.",
		Example: "planes = fn.transpose(images, perm=[2, 0, 1])",
		Inputs:  []op.Input{anyInput},
		Outputs: []string{"transposed"},
		Args: []op.Arg{
			{Name: "perm", Type: op.Ints, Doc: "The input dimension that each output dimension is. By default they are reversed."},
			{Name: "transpose_layout", Type: op.Bool, Default: true, Doc: "Whether the layout is reordered too, or kept as it is."},
			{Name: "output_layout", Type: op.String, Default: "", Doc: "The output's layout, whatever the input's."},
		},
		New: op.Checked(op.Func(transpose)),
	})
	op.Register(op.Schema{
		Name:    "sequence_rearrange",
		Doc:     "Makes sequences of chosen frames, which may repeat.",
		Example: "video = fn.sequence_rearrange(video, new_order=[3, 2, 1, 0])",
		Inputs:  []op.Input{strided.Sequences},
		Outputs: []string{"rearranged"},
		Args:    []op.Arg{{Name: "new_order", Type: op.Ints, Required: true, PerSample: true, Doc: "The input frame that each output frame is."}},
		New:     op.Checked(op.Func(sequenceRearrange)),
	})
}

func flip(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	layout, err := op.LayoutOf(input, "HWC", "FHWC", "DHWC", "FDHWC", "CHW", "FCHW", "CDHW", "FCDHW", "CFHW", "CFDHW", "HW", "DHW", "FHW")
	if err != nil {
		return nil, err
	}
	var wanted [3]op.Values
	for n, each := range flips {
		wanted[n] = ctx.Values(each.name)
	}
	return strided.Build(ctx, input.DType, input.Shapes, layout, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		source := strided.View(input, i)
		for n, each := range flips {
			if dim := strings.Index(layout, each.letter); dim >= 0 && wanted[n].Scalar(i) != 0 {
				source = source.Reverse(dim)
			}
		}
		copier.Copy(target, source)
		return nil
	})
}

func transpose(ctx *op.Context) (*op.Batch, error) {
	input, perm := ctx.Inputs[0], ctx.Args.Ints("perm")
	rank := input.Shapes.Rank()
	order, letters := make([]int, 0, rank), []byte(input.Layout)
	for d := range rank {
		from := int64(rank - 1 - d)
		if d < len(perm) {
			from = perm[d]
		}
		if ctx.Args.Has("perm") && len(perm) != rank || from < 0 || from >= int64(rank) || slices.Contains(order, int(from)) {
			return nil, op.BadArg("perm", "must have each of the %d dimensions once, unlike %v", rank, perm)
		}
		if order = append(order, int(from)); input.Layout != "" && ctx.Args.Bool("transpose_layout") {
			letters[d] = input.Layout[from]
		}
	}
	if layout := ctx.Args.String("output_layout"); layout != "" {
		if letters = []byte(layout); len(layout) != rank {
			return nil, op.BadArg("output_layout", "is %q, but the samples have %d dimensions", layout, rank)
		}
	}
	shapes := input.Shapes.Map(rank, func(_ int, from, to []int) {
		for d, dim := range order {
			to[d] = from[dim]
		}
	})
	return strided.Build(ctx, input.DType, shapes, string(letters), func(copier *cudaops.Copier, i int, target cudaops.View) error {
		copier.Copy(target, strided.View(input, i).Permute(order))
		return nil
	})
}

func sequenceRearrange(ctx *op.Context) (*op.Batch, error) {
	input, orders := ctx.Inputs[0], ctx.Values("new_order")
	if err := strided.CheckSequences(input); err != nil {
		return nil, err
	}
	shapes := input.Shapes.Clone()
	for i := range shapes.Len() {
		shapes.At(i)[0] = len(orders.At(i))
	}
	return strided.Build(ctx, input.DType, shapes, input.Layout, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		source := strided.View(input, i)
		for to, from := range orders.At(i) {
			if from < 0 || from >= float64(source.Extents[0]) {
				return op.BadArg("new_order", "has the index %v, but the sequence has %d frames", from, source.Extents[0])
			}
			copier.Copy(target.Narrow(0, to, 1), source.Narrow(0, int(from), 1))
		}
		return nil
	})
}
