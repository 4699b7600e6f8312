package sampling

import (
	"errors"
	"slices"
	"sort"
)

// State is all that the readers of all ranks need to go on, as ranks take their steps together.
// Checkpoints store it, so its meaning never changes.
type State struct {
	Shards    int  `json:"shards"`
	BatchSize int  `json:"batch_size"`
	Padded    bool `json:"padded"`
	// HoldsBack is set by a consumer that cuts padding off. If a shard would have nothing for the
	// last step, it uses that shard's last sample only then, from the padding.
	HoldsBack bool `json:"holds_back,omitempty"`
	// Each rank has read Count samples since all began Epoch.
	Epoch int64 `json:"epoch"`
	Count int64 `json:"count"`
	// Cuts[e][c][s] is what had been read of shard s when epoch Epoch+e was divided anew for the c-th time.
	Cuts [][][]int64 `json:"cuts,omitempty"`
}

// cut is the end of one division of an epoch. The unread tails of its shards, joined, are divided next.
type cut struct {
	division
	read []int64
	// leftBefore[s] is the unread samples of the shards below s.
	leftBefore []int64
}

func newCut(size int64, read []int64) (cut, bool) {
	c := cut{division{size, int64(len(read))}, read, make([]int64, len(read)+1)}
	for shard, count := range read {
		left := c.length(int64(shard)) - count
		if count < 0 || left < 0 {
			return c, false
		}
		c.leftBefore[shard+1] = c.leftBefore[shard] + left
	}
	return c, len(read) > 0
}

func (c *cut) left() int64 { return c.leftBefore[c.count] }

// before returns the place that an unread sample had before the cut.
func (c *cut) before(position int64) int64 {
	shard := sort.Search(len(c.read), func(s int) bool { return c.leftBefore[s+1] > position })
	return c.start(int64(shard)) + c.read[shard] + position - c.leftBefore[shard]
}

func (o *Order) cutsOf(epoch int64) []cut {
	if i := epoch - o.firstEpoch; i < int64(len(o.cuts)) {
		return o.cuts[i]
	}
	return nil
}

// State returns the state after count samples.
func (o *Order) State(count int64) State {
	state := State{Shards: o.NumShards, BatchSize: o.BatchSize, Padded: o.PadLastBatch, Epoch: o.firstEpoch, Count: count}
	for _, cuts := range o.cuts {
		var reads [][]int64
		for _, cut := range cuts {
			reads = append(reads, cut.read)
		}
		state.Cuts = append(state.Cuts, reads)
	}
	return state
}

// MaxEpoch and MaxCount bound a State, far below where sums overflow.
const (
	MaxEpoch = 1<<31 - 1
	MaxCount = 1 << 60
)

var errDamagedState = errors.New("its place in the epoch is impossible")

// Resume returns the order that goes on from a state, and the count of its samples that are read.
// With another number of shards, batch size or padding, what is left of the epoch is divided anew.
func (o *Order) Resume(state State, padded bool) (*Order, int64, error) {
	if state.Shards < 1 || state.Shards > min(o.Size(), 1<<24) || state.BatchSize < 1 || state.BatchSize > 1<<24 ||
		state.Epoch < 0 || state.Epoch > MaxCount || state.Count < 0 || state.Count > MaxCount {
		return nil, 0, errDamagedState
	}
	old := o.From(state.Epoch)
	old.NumShards, old.BatchSize, old.PadLastBatch = state.Shards, state.BatchSize, state.Padded
	for _, reads := range state.Cuts {
		if len(reads) == 0 || len(reads[0]) > o.Size() {
			return nil, 0, errDamagedState
		}
		cuts, left := make([]cut, len(reads)), o.size
		for i, read := range reads {
			var possible bool
			if cuts[i], possible = newCut(left, read); !possible {
				return nil, 0, errDamagedState
			}
			left = cuts[i].left()
		}
		old.cuts = append(old.cuts, cuts)
	}
	if old.NumShards == o.NumShards && old.BatchSize == o.BatchSize && old.PadLastBatch == padded {
		return old, state.Count, nil
	}
	resumed := old.divideAnew(state.Count, state.HoldsBack && state.Padded)
	resumed.Options = o.Options
	resumed.PadLastBatch = padded
	return resumed, 0, nil
}

// divideAnew cuts the epochs that the ranks are in after count samples each. Without padding, ranks
// with shorter shards run ahead; what they have read beyond the next epoch is read again.
func (o *Order) divideAnew(count int64, holdsBack bool) *Order {
	epochs, offsets := make([]int64, o.NumShards), make([]int64, o.NumShards)
	for rank := range epochs {
		epochs[rank], offsets[rank] = o.locate(rank, count)
	}
	next := o.From(slices.Min(epochs))
	for epoch := next.firstEpoch; epoch < next.firstEpoch+2 || o.cutsOf(epoch) != nil; epoch++ {
		shards, read := o.divide(epoch), make([]int64, o.NumShards)
		for rank := range read {
			switch shard := o.shardOf(rank, epoch); {
			case epochs[rank] > epoch:
				read[shard] = shards.length(shard)
			case epochs[rank] == epoch:
				read[shard] = min(offsets[rank], shards.length(shard))
				if holdsBack && o.BatchSize > 1 && offsets[rank] > 0 && offsets[rank] == shards.length(shard) {
					read[shard]--
				}
			}
		}
		cuts := o.cutsOf(epoch)
		if slices.Max(read) > 0 {
			latest, _ := newCut(shards.size, read)
			cuts = append(slices.Clip(cuts), latest)
		}
		if cuts == nil {
			break
		}
		next.cuts = append(next.cuts, cuts)
	}
	return next
}
