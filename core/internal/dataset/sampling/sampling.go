// Package sampling decides which sample of a dataset goes where in which batch, for every reader.
//
// The answer is a function of the batch's number and nothing else, and needs no table, so batches
// can be read in any order and a dataset of any size starts at once.
package sampling

import (
	"errors"
	"fmt"
	"math/bits"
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

// Order is the endless sequence of one reader's samples.
type Order struct {
	Options
	size int64
}

// New returns the order of a dataset of size samples.
func New(size int, options Options) (*Order, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if size < options.NumShards {
		return nil, fmt.Errorf(`argument "num_shards" is %d, but there are only %d samples`, options.NumShards, size)
	}
	return &Order{options, int64(size)}, nil
}

// Size is the number of samples in the dataset.
func (o *Order) Size() int { return int(o.size) }

// PaddedSize is Size once PadLastBatch has made all shards as long as the longest.
func (o *Order) PaddedSize() int {
	if !o.PadLastBatch {
		return o.Size()
	}
	return int(o.longestShard()) * o.NumShards
}

// Rotates reports whether the reader moves to the next shard each epoch.
func (o *Order) Rotates() bool { return !o.StickToShard && !o.ShuffleAfterEpoch }

// At returns the index-th sample of a batch. Without PadLastBatch a batch may span epochs.
func (o *Order) At(iteration int64, index int) Sample {
	epoch, offset := o.locate(iteration*int64(o.BatchSize) + int64(index))
	shard := int64(o.ShardID)
	if o.Rotates() {
		shard = (shard + epoch) % int64(o.NumShards)
	}
	start, length := o.shardStart(shard), o.shardLength(shard)
	sample := Sample{Epoch: epoch, Padding: offset >= length}
	offset = min(offset, length-1)
	sample.Position = start + offset
	if o.RandomShuffle {
		offset = permute(offset, length, keyOf(uint64(epoch), uint64(shard), o.Seed))
	}
	sample.Index = start + offset
	if o.ShuffleAfterEpoch || o.RandomShuffle && !o.StickToShard {
		sample.Index = permute(sample.Index, o.size, keyOf(uint64(epoch)))
	}
	return sample
}

// locate splits a count of samples read into an epoch and an offset in that epoch's shard.
func (o *Order) locate(count int64) (epoch, offset int64) {
	first := int64(o.ShardID)
	switch {
	case o.PadLastBatch:
		batch := int64(o.BatchSize)
		length := (o.longestShard() + batch - 1) / batch * batch
		return count / length, count % length
	case !o.Rotates():
		length := o.shardLength(first)
		return count / length, count % length
	}
	// Going from shard to shard is reading round and round the dataset.
	count += o.shardStart(first)
	laps, position := count/o.size, count%o.size
	shard := scale(position, int64(o.NumShards), o.size)
	if o.shardStart(shard+1) <= position {
		shard++
	}
	return laps*int64(o.NumShards) + shard - first, position - o.shardStart(shard)
}

func (o *Order) shardStart(shard int64) int64 { return scale(o.size, shard, int64(o.NumShards)) }

func (o *Order) shardLength(shard int64) int64 { return o.shardStart(shard+1) - o.shardStart(shard) }

func (o *Order) longestShard() int64 { return (o.size-1)/int64(o.NumShards) + 1 }

// scale is value * numerator / denominator, without overflow in between.
func scale(value, numerator, denominator int64) int64 {
	high, low := bits.Mul64(uint64(value), uint64(numerator))
	quotient, _ := bits.Div64(high, low, uint64(denominator))
	return int64(quotient)
}
