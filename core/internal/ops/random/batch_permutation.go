package random

import (
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
)

func init() {
	op.Register(op.Schema{
		Name:    "batch_permutation",
		Doc:     "Gives each sample the index of a random sample of the batch, for `permute_batch` and the like.",
		Example: "others = fn.permute_batch(images, indices=fn.batch_permutation(no_fixed_points=True))",
		Outputs: []string{"indices"},
		Args: []op.Arg{
			{Name: "allow_repetitions", Type: op.Bool, Default: false, Doc: "Draws each index on its own, so that some repeat."},
			{Name: "no_fixed_points", Type: op.Bool, Default: false, Doc: "Gives no sample its own index, unless it is the only one."},
			op.SeedArg,
		},
		New: op.Checked(op.Func(batchPermutation)),
	})
}

func batchPermutation(ctx *op.Context) (*op.Batch, error) {
	output, err := ctx.NewBatch(tensor.CPU, tensor.Int32, tensor.NewShapes(ctx.Len(), 0), "")
	if err != nil || ctx.Len() == 0 {
		return output, err
	}
	indices, random := device.Slice[int32](output.Addrs[0], ctx.Len()), ctx.Random(0)
	repeats, moves := ctx.Args.Bool("allow_repetitions"), ctx.Args.Bool("no_fixed_points") && len(indices) > 1
	// Drawing again keeps all allowed results equally likely, and takes three tries at most on average.
	for again := true; again; {
		for i := range indices {
			switch {
			case repeats && moves:
				indices[i] = int32((i + 1 + random.IntN(len(indices)-1)) % len(indices))
			case repeats:
				indices[i] = int32(random.IntN(len(indices)))
			default:
				other := random.IntN(i + 1)
				indices[i] = indices[other]
				indices[other] = int32(i)
			}
		}
		again = false
		for i, index := range indices {
			again = again || moves && int(index) == i
		}
	}
	return output, nil
}
