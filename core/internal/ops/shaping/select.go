package shaping

import (
	"godali/core/internal/op"
	"godali/core/internal/ops/strided"
	"godali/core/internal/ops/window"
)

func init() {
	op.Register(op.Schema{
		Name:    "permute_batch",
		Doc:     "Makes a batch of chosen samples of the input. They may repeat.",
		Example: "others = fn.permute_batch(images, indices=fn.batch_permutation())",
		Inputs:  []op.Input{anyInput},
		Outputs: []string{"permuted"},
		Args: []op.Arg{{Name: "indices", Type: op.Ints, Required: true, PerSample: true,
			Doc: "The input sample that each output sample is: a list as long as the batch, or one number per sample."}},
		New: op.Checked(op.Func(permuteBatch)),
	})
	op.Register(op.Schema{
		Name:    "element_extract",
		Doc:     "Takes frames from sequences, each as an output of its own.",
		Example: "first, last = fn.element_extract(video, element_map=[0, 15])",
		Inputs:  []op.Input{strided.Sequences},
		Outputs: []string{"a frame", "and so on"},
		Args:    []op.Arg{{Name: "element_map", Type: op.Ints, Required: true, Doc: "The index of each output's frame."}},
		New: func(args op.Args) (op.Operator, error) {
			if len(args.Ints("element_map")) == 0 {
				return nil, op.BadArg("element_map", "is empty")
			}
			return elementExtract(args.Ints("element_map")), nil
		},
	})
}

func permuteBatch(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	indices, err := ctx.Within("indices", 0, float64(input.Len()-1))
	if err != nil {
		return nil, err
	}
	order := make([]int, input.Len())
	for i := range order {
		switch own := indices.At(i); {
		case ctx.Args.PerSample("indices") && len(own) == 1:
			order[i] = int(own[0])
		case !ctx.Args.PerSample("indices") && len(own) == len(order):
			order[i] = int(own[i])
		default:
			return nil, op.BadArg("indices", "must have one number for each of the %d samples", len(order))
		}
	}
	shapes := input.Shapes.Map(input.Shapes.Rank(), func(i int, _, to []int) { copy(to, input.Shapes.At(order[i])) })
	output := viewOf(input, shapes, input.Layout)
	output.Addrs = make([]uintptr, len(order))
	for i, from := range order {
		output.Addrs[i] = input.Addrs[from]
	}
	if input.Source != nil {
		output.Source = func(i int) string { return input.Source(order[i]) }
	}
	return output, nil
}

type elementExtract []int64

func (e elementExtract) OutputCount() int { return len(e) }

func (e elementExtract) Run(ctx *op.Context) (outputs []*op.Batch, err error) {
	input := ctx.Inputs[0]
	if err := strided.CheckSequences(input); err != nil {
		return nil, err
	}
	shapes := input.Shapes.Map(input.Shapes.Rank()-1, func(_ int, from, to []int) { copy(to, from[1:]) })
	for _, frame := range e {
		output := viewOf(input, shapes, input.Layout[min(1, len(input.Layout)):])
		output.Addrs = make([]uintptr, input.Len())
		err := window.EachSample(ctx, input.Len(), func(i int) error {
			if frames := input.Shapes.At(i)[0]; frame < 0 || frame >= int64(frames) {
				return op.BadArg("element_map", "has the index %d, but the sequence has %d frames", frame, frames)
			}
			output.Addrs[i] = input.Addrs[i] + uintptr(int(frame)*output.Size(i))
			return nil
		})
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}
