package sampling

import (
	"math/rand/v2"
	"testing"
)

// Ranks are stopped and resumed on other shards several times, from the state of any one of them.
func TestResumingOnOtherShardsReadsTheEpochOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		size := 6 + random.IntN(60)
		options := Options{RandomShuffle: random.IntN(4) > 0, StickToShard: random.IntN(3) == 0, Seed: random.Uint64()}
		state, reads := State{Shards: 1, BatchSize: 1, Epoch: random.Int64N(9)}, make([]int, size)
		epoch := state.Epoch
		for stops := random.IntN(4); stops >= 0; stops-- {
			options.NumShards, options.BatchSize = 1+random.IntN(6), 1+random.IntN(5)
			steps, padded, before := random.IntN(3), random.IntN(2) == 0, state
			if stops == 0 {
				steps = size
			}
			for options.ShardID = range options.NumShards {
				fresh, _ := New(size, options)
				order, count, err := fresh.Resume(before, padded)
				if err != nil {
					t.Fatal(err)
				}
				for range steps * options.BatchSize {
					if sample := order.At(count); sample.Epoch == epoch && !sample.Padding {
						reads[sample.Index]++
					}
					count++
				}
				state = order.State(count)
			}
		}
		for index, count := range reads {
			if count != 1 {
				t.Fatalf("sample %d of %d was read %d times with %+v and %+v", index, size, count, options, state)
			}
		}
	}
}

func TestStartOfIsWhereAnEpochBegins(t *testing.T) {
	for variant := range 4 * 3 {
		fresh, _ := New(11, Options{BatchSize: 2, NumShards: 3, ShardID: variant / 4,
			PadLastBatch: variant&1 != 0, StickToShard: variant&2 != 0})
		order := fresh.From(2)
		for epoch := int64(2); epoch < 12; epoch++ {
			count, _ := order.StartOf(epoch)
			if at := order.Progress(count); at.Epoch != epoch || at.Read != 0 {
				t.Fatalf("%+v: epoch %d starts at %d, which is %+v", order.Options, epoch, count, at)
			}
		}
	}
}
