// Package readers has the operators that read datasets.
package readers

import (
	"godali/core/internal/dataset/sampling"
	"godali/core/internal/op"
)

// sharedArgs are the arguments that every reader takes.
var sharedArgs = []op.Arg{
	{Name: "random_shuffle", Type: op.Bool, Default: false,
		Doc: "Gives each epoch a new random order of the whole dataset. Shards never overlap, whatever their seeds."},
	{Name: "shuffle_after_epoch", Type: op.Bool, Default: false,
		Doc: "Like random_shuffle, but the orders do not depend on the seed. It excludes random_shuffle and stick_to_shard."},
	{Name: "num_shards", Type: op.Int, Default: 1,
		Doc: "The number of parts to divide the dataset into, usually one for each GPU."},
	{Name: "shard_id", Type: op.Int, Default: 0, Doc: "The part that is read in the first epoch."},
	{Name: "stick_to_shard", Type: op.Bool, Default: false,
		Doc: "Reads the same samples every epoch, rather than moving on to the next shard."},
	{Name: "pad_last_batch", Type: op.Bool, Default: false,
		Doc: "Repeats a shard's last sample until all shards have the same number of full batches. " +
			"Without it, an epoch's last batch is completed from the next epoch."},
	{Name: op.SamplerArg, Type: op.Ints, PerSample: true,
		Doc: "Chooses the samples, in place of shuffling and shards. In Python it is any iterable of indices, " +
			"such as a PyTorch sampler. As a node, it gives each sample's index, which may be followed by " +
			"those of its substitutes."},
	op.SeedArg,
	{Name: "dont_use_mmap", Type: op.Bool, Default: false, Tuning: true},
	{Name: "initial_fill", Type: op.Int, Default: 1024, Tuning: true},
	{Name: "lazy_init", Type: op.Bool, Default: false, Tuning: true},
	{Name: "prefetch_queue_depth", Type: op.Int, Default: 1, Tuning: true},
	{Name: "read_ahead", Type: op.Bool, Default: false, Tuning: true},
	{Name: "skip_cached_images", Type: op.Bool, Default: false, Tuning: true},
	{Name: "tensor_init_bytes", Type: op.Int, Default: 1 << 20, Tuning: true},
}

func samplingOptions(args op.Args) sampling.Options {
	return sampling.Options{
		NumShards:         args.Int("num_shards"),
		ShardID:           args.Int("shard_id"),
		StickToShard:      args.Bool("stick_to_shard"),
		PadLastBatch:      args.Bool("pad_last_batch"),
		RandomShuffle:     args.Bool("random_shuffle"),
		ShuffleAfterEpoch: args.Bool("shuffle_after_epoch"),
	}
}

// sampler makes the reader that embeds it an op.Reader.
type sampler struct {
	order *sampling.Order
	name  func(index int) string
}

// newSampler takes the name of each sample, as Batch.Source gives it. Names identify the dataset in
// checkpoints, and the samples that cannot be read in the pipeline's list of errors.
func newSampler(size int, name func(index int) string, args op.Args, env op.Env) (sampler, error) {
	if err := checkSampler(args); err != nil {
		return sampler{}, err
	}
	options := samplingOptions(args)
	options.BatchSize, options.Seed = env.BatchSize, uint64(env.Key)
	order, err := sampling.New(size, options)
	return sampler{order, name}, err
}

func checkSampler(args op.Args) error {
	switch {
	case !args.Has(op.SamplerArg):
		return nil
	case !args.PerSample(op.SamplerArg):
		return op.BadArg(op.SamplerArg, "must be the output of an operator, such as external_source")
	case args.Int("num_shards") != 1:
		return op.BadArg(op.SamplerArg, `cannot be used with "num_shards": give each rank a sampler of its own`)
	}
	for _, name := range []string{"random_shuffle", "shuffle_after_epoch"} {
		if args.Bool(name) {
			return op.BadArg(op.SamplerArg, "cannot be used with %q: the sampler sets the order", name)
		}
	}
	return nil
}

func (s sampler) Info() op.ReaderInfo {
	return op.ReaderInfo{
		EpochSize:       s.order.Size(),
		EpochSizePadded: s.order.PaddedSize(),
		Shards:          s.order.NumShards,
		ShardID:         s.order.ShardID,
		PadLastBatch:    s.order.PadLastBatch,
		StickToShard:    !s.order.Rotates(),
	}
}

// Order and SampleName implement sampling.Reader.
func (s sampler) Order() *sampling.Order { return s.order }

func (s sampler) SampleName(index int) string { return s.name(index) }

// indices returns the dataset's index of each sample of the batch.
func (s sampler) indices(ctx *op.Context) []int { return ctx.Indices }
