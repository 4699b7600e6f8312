package window

import "godali/core/internal/op"

// InParallel is EachSample on the pipeline's threads, with up to grain samples in a task.
func InParallel(ctx *op.Context, grain int, work func(i int) error) error {
	ctx.Parallel(ctx.Len(), grain, func(from, to int) {
		for i := from; i < to; i++ {
			if err := work(i); err != nil {
				ctx.Fail(i, err)
			}
		}
	})
	if ctx.Failed() {
		return op.ErrSamples
	}
	return nil
}
