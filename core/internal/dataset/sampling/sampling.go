// Package sampling decides which sample of a dataset goes where in which batch, for every reader.
//
// The answer is a function of the number of samples read before, and needs no table, so
// batches can be read in any order and a dataset of any size starts at once.
package sampling

import (
	"errors"
	"fmt"
)

// Options are the arguments that all readers share.
type Options struct {
	BatchSize          int
	NumShards, ShardID int
	// StickToShard keeps a reader on its own shard. Otherwise it moves to the next one each epoch.
	StickToShard bool
	// PadLastBatch repeats a shard's last sample until every shard has the same number of full batches.
	PadLastBatch bool
	// RandomShuffle deals the samples to the shards anew each epoch, unless StickToShard is set, and
	// orders each shard by Seed. The deal ignores Seed, so ranks need not agree on it.
	RandomShuffle bool
	// ShuffleAfterEpoch only deals, so readers with different seeds give the same order.
	ShuffleAfterEpoch bool
	Seed              uint64
}

// Sample is one place in a batch.
type Sample struct {
	// Index is the sample's number in the dataset.
	Index int64
	// Epoch counts the shards that this reader has finished. Position is the place in that epoch's
	// order over all shards; together they identify the sample's random numbers.
	Epoch, Position int64
	// Padding marks a repeat that only fills a batch.
	Padding bool
}

// Check finds the faults that do not depend on the dataset.
func (o Options) Check() error {
	switch {
	case o.NumShards < 1:
		return fmt.Errorf(`argument "num_shards" must be at least 1, not %d`, o.NumShards)
	case o.ShardID < 0 || o.ShardID >= o.NumShards:
		return fmt.Errorf(`argument "shard_id" must be from 0 to %d when num_shards is %d, not %d`,
			o.NumShards-1, o.NumShards, o.ShardID)
	case o.ShuffleAfterEpoch && o.RandomShuffle:
		return errors.New(`argument "shuffle_after_epoch" cannot be used with "random_shuffle"`)
	case o.ShuffleAfterEpoch && o.StickToShard:
		return errors.New(`argument "shuffle_after_epoch" cannot be used with "stick_to_shard"`)
	}
	return nil
}

// Reader is an operator whose samples an Order chooses.
type Reader interface {
	// Order returns the order in which a new pipeline reads.
	Order() *Order
	// SampleName names the sample with an index of the dataset.
	SampleName(index int) string
}
