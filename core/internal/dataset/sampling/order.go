package sampling

import (
	"fmt"
	"math/bits"
)

// Order is the endless sequence of one reader's samples. It never changes.
type Order struct {
	Options
	size int64
	// All ranks began firstEpoch together. Counts of samples start there.
	firstEpoch int64
	// cuts has, for each of the first few epochs, what was read of it under other shards.
	cuts [][]cut
}

// New returns the order of a dataset of size samples.
func New(size int, options Options) (*Order, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if size < options.NumShards {
		return nil, fmt.Errorf(`argument "num_shards" is %d, but there are only %d samples`, options.NumShards, size)
	}
	return &Order{Options: options, size: int64(size)}, nil
}

// From returns the order that starts with an epoch.
func (o *Order) From(epoch int64) *Order {
	return &Order{Options: o.Options, size: o.size, firstEpoch: epoch}
}

// Size is the number of samples in the dataset.
func (o *Order) Size() int { return int(o.size) }

// PaddedSize is Size once PadLastBatch has made all shards as long as the longest.
func (o *Order) PaddedSize() int {
	if !o.PadLastBatch {
		return o.Size()
	}
	return int(o.whole().longest()) * o.NumShards
}

// Rotates reports whether the reader moves to the next shard each epoch.
func (o *Order) Rotates() bool { return !o.StickToShard && !o.ShuffleAfterEpoch }

// At returns the sample that follows count others. Without PadLastBatch a batch may span epochs.
func (o *Order) At(count int64) Sample {
	epoch, offset := o.locate(o.ShardID, count)
	shards, shard := o.divide(epoch), o.shardOf(o.ShardID, epoch)
	length := shards.length(shard)
	// A shard is empty only in what is left of a cut epoch, and then pads with another's sample.
	sample := o.place(epoch, max(shards.start(shard)+min(offset, length-1), 0))
	sample.Padding = offset >= length
	return sample
}

// Substitutes is the number of samples that Substitute can choose from.
func (o *Order) Substitutes() int64 { return o.whole().shortest() - 1 }

// Substitute returns the index of the n-th stand-in, from 0 up to Substitutes, for the sample that
// follows count others. It comes from the same shard, which may be all that this machine can read.
func (o *Order) Substitute(count, n int64) int64 {
	sample := o.At(count)
	shards := o.firstDivision(sample.Epoch)
	shard := shards.holder(sample.Position)
	start, length := shards.start(shard), shards.length(shard)
	if length == 1 {
		return sample.Index
	}
	distance := 1 + permute(n%(length-1), length-1, keyOf(uint64(sample.Epoch), uint64(sample.Position)))
	return o.index(sample.Epoch, shards, shard, (sample.Position-start+distance)%length)
}

// Progress is a reader's place in its epoch.
type Progress struct {
	Epoch int64
	// Read counts this epoch's samples so far, padding included.
	Read int64
	// Samples is the length of this reader's shard, and Fewest and Most are the extremes of all
	// shards. An epoch that was resumed on other shards counts only what was left of it.
	Samples, Fewest, Most int64
	// Shuffled says that epochs differ in order, and Padded that no batch spans two of them.
	Shuffled, Padded bool
}

// Progress returns the reader's place after count samples.
func (o *Order) Progress(count int64) Progress {
	epoch, offset := o.locate(o.ShardID, count)
	shards := o.divide(epoch)
	return Progress{Epoch: epoch, Read: offset, Samples: shards.length(o.shardOf(o.ShardID, epoch)),
		Fewest: shards.shortest(), Most: shards.longest(),
		Shuffled: o.RandomShuffle || o.ShuffleAfterEpoch, Padded: o.PadLastBatch}
}

// StartOf returns the count of samples before an epoch, if this order has all of that epoch.
func (o *Order) StartOf(epoch int64) (count int64, whole bool) {
	if len(o.cuts) > 0 || epoch < o.firstEpoch || epoch-o.firstEpoch > 1<<20 {
		return 0, false
	}
	epochs, rank := epoch-o.firstEpoch, o.shardOf(o.ShardID, o.firstEpoch)
	if o.PadLastBatch || !o.Rotates() {
		return epochs * o.length(o.ShardID, epoch), true
	}
	shards := o.whole()
	return (rank+epochs)/shards.count*o.size + shards.start((rank+epochs)%shards.count) - shards.start(rank), true
}

// place returns a sample of what the cuts have left of an epoch.
func (o *Order) place(epoch, position int64) Sample {
	cuts := o.cutsOf(epoch)
	for i := len(cuts) - 1; i >= 0; i-- {
		position = cuts[i].before(position)
	}
	shards := o.firstDivision(epoch)
	shard := shards.holder(position)
	return Sample{Epoch: epoch, Position: position, Index: o.index(epoch, shards, shard, position-shards.start(shard))}
}

func (o *Order) index(epoch int64, shards division, shard, offset int64) int64 {
	if o.RandomShuffle {
		offset = permute(offset, shards.length(shard), keyOf(uint64(epoch), uint64(shard), o.Seed))
	}
	index := shards.start(shard) + offset
	if o.ShuffleAfterEpoch || o.RandomShuffle && !o.StickToShard {
		return permute(index, o.size, keyOf(uint64(epoch)))
	}
	return index
}

// locate splits the count of samples that a rank has read into an epoch and an offset in its shard.
func (o *Order) locate(rank int, count int64) (epoch, offset int64) {
	for epoch = o.firstEpoch; o.cutsOf(epoch) != nil; epoch++ {
		length := o.length(rank, epoch)
		if count < length {
			return epoch, count
		}
		count -= length
	}
	if o.PadLastBatch || !o.Rotates() {
		length := o.length(rank, epoch)
		return epoch + count/length, count % length
	}
	// Going from shard to shard is reading round and round the dataset.
	shards, first := o.whole(), o.shardOf(rank, epoch)
	count += shards.start(first)
	laps, position := count/o.size, count%o.size
	shard := shards.holder(position)
	return epoch + laps*shards.count + shard - first, position - shards.start(shard)
}

// length is the samples that a rank reads in an epoch, padding included.
func (o *Order) length(rank int, epoch int64) int64 {
	shards, batch := o.divide(epoch), int64(o.BatchSize)
	if o.PadLastBatch {
		return (shards.longest() + batch - 1) / batch * batch
	}
	return shards.length(o.shardOf(rank, epoch))
}

func (o *Order) shardOf(rank int, epoch int64) int64 {
	if !o.Rotates() {
		return int64(rank)
	}
	return (int64(rank) + epoch) % int64(o.NumShards)
}

func (o *Order) whole() division { return division{o.size, int64(o.NumShards)} }

// divide returns this order's shards of what is left of an epoch.
func (o *Order) divide(epoch int64) division {
	if cuts := o.cutsOf(epoch); cuts != nil {
		return division{cuts[len(cuts)-1].left(), int64(o.NumShards)}
	}
	return o.whole()
}

// firstDivision returns the shards that an epoch was shuffled in.
func (o *Order) firstDivision(epoch int64) division {
	if cuts := o.cutsOf(epoch); cuts != nil {
		return cuts[0].division
	}
	return o.whole()
}

// division splits size places into count runs, whose lengths differ by at most one.
type division struct{ size, count int64 }

func (d division) start(shard int64) int64 { return scale(d.size, shard, d.count) }

func (d division) length(shard int64) int64 { return d.start(shard+1) - d.start(shard) }

func (d division) shortest() int64 { return d.size / d.count }

func (d division) longest() int64 { return (d.size + d.count - 1) / d.count }

// holder returns the shard of a place. No shard may be empty.
func (d division) holder(position int64) int64 {
	shard := scale(position, d.count, d.size)
	if d.start(shard+1) <= position {
		shard++
	}
	return shard
}

// scale is value * numerator / denominator, without overflow in between.
func scale(value, numerator, denominator int64) int64 {
	high, low := bits.Mul64(uint64(value), uint64(numerator))
	quotient, _ := bits.Div64(high, low, uint64(denominator))
	return int64(quotient)
}
