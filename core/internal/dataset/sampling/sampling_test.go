package sampling

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func mustOrder(t *testing.T, size int, options Options) *Order {
	t.Helper()
	order, err := New(size, options)
	if err != nil {
		t.Fatal(err)
	}
	return order
}

// epochOf lists a reader's samples of one epoch, padding included.
func epochOf(order *Order, epoch int64) (samples []Sample) {
	for count := 0; ; count++ {
		sample := order.At(int64(count))
		if sample.Epoch > epoch {
			return samples
		}
		if sample.Epoch == epoch {
			samples = append(samples, sample)
		}
	}
}

func indices(samples []Sample) (result []int64) {
	for _, sample := range samples {
		result = append(result, sample.Index)
	}
	return result
}

func TestOrdersRecordedFromDALI(t *testing.T) {
	for want, options := range map[string]Options{
		"678 901 234 567 890 123": {BatchSize: 3, ShardID: 2},
		"678 967 896 789 678 967": {BatchSize: 3, ShardID: 2, StickToShard: true},
		"012 222 345 555 678 999": {BatchSize: 3, PadLastBatch: true},
		"01 22 01 22 01 22":       {BatchSize: 2, PadLastBatch: true, StickToShard: true},
	} {
		options.NumShards = 3
		order := mustOrder(t, 10, options)
		batches := make([]string, 6)
		for iteration := range batches {
			for index := range options.BatchSize {
				batches[iteration] += fmt.Sprint(order.At(int64(iteration*order.BatchSize + index)).Index)
			}
		}
		if got := strings.Join(batches, " "); got != want {
			t.Errorf("%+v: got %s, want %s", options, got, want)
		}
	}
}

func TestShardsWithDifferentSeedsCoverEachEpochOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		size := 1 + random.IntN(90)
		options := Options{
			BatchSize:    1 + random.IntN(9),
			NumShards:    1 + random.IntN(min(size, 7)),
			PadLastBatch: random.IntN(2) == 0,
		}
		if options.ShuffleAfterEpoch = random.IntN(4) == 0; !options.ShuffleAfterEpoch {
			options.RandomShuffle, options.StickToShard = random.IntN(3) > 0, random.IntN(2) == 0
		}
		epoch := random.Int64N(9)
		seen, positions, lengths := map[int64]int{}, map[int64]int{}, map[int]bool{}
		for options.ShardID = range options.NumShards {
			options.Seed = random.Uint64()
			samples := epochOf(mustOrder(t, size, options), epoch)
			lengths[len(samples)] = true
			for i, sample := range samples {
				if !sample.Padding {
					seen[sample.Index]++
					positions[sample.Position]++
				} else if sample.Index != samples[i-1].Index {
					t.Fatalf("%+v: padding is not the last sample", options)
				}
			}
		}
		for i := range int64(size) {
			if seen[i] != 1 || positions[i] != 1 {
				t.Fatalf("%+v, size %d: %d is %d samples and %d positions", options, size, i, seen[i], positions[i])
			}
		}
		if options.PadLastBatch && len(lengths) != 1 {
			t.Fatalf("%+v: padded shards have lengths %v", options, lengths)
		}
	}
}

func TestShuffleChangesWithSeedAndEpoch(t *testing.T) {
	orders := map[string]bool{}
	for seed := range uint64(4) {
		for epoch := range int64(4) {
			order := mustOrder(t, 50, Options{BatchSize: 4, NumShards: 1, RandomShuffle: true, Seed: seed})
			orders[fmt.Sprint(indices(epochOf(order, epoch)))] = true
		}
	}
	if len(orders) != 16 {
		t.Errorf("%d distinct orders of 16", len(orders))
	}
}

func TestStickToShardShufflesOnlyWithinIt(t *testing.T) {
	options := Options{BatchSize: 4, NumShards: 3, ShardID: 1, RandomShuffle: true, StickToShard: true}
	got := indices(epochOf(mustOrder(t, 30, options), 2))
	if slices.IsSorted(got) || slices.Min(got) != 10 || slices.Max(got) != 19 {
		t.Errorf("got %v", got)
	}
}

func TestEveryPermutationOfFourIsEquallyLikely(t *testing.T) {
	const expected = 1000
	counts := map[[4]int64]float64{}
	for seed := range uint64(24 * expected) {
		key := keyOf(seed)
		counts[[4]int64{permute(0, 4, key), permute(1, 4, key), permute(2, 4, key), permute(3, 4, key)}]++
	}
	var chiSquare float64
	for _, count := range counts {
		chiSquare += (count - expected) * (count - expected) / expected
	}
	// 49.7 is the 99.9th percentile for 23 degrees of freedom.
	if len(counts) != 24 || chiSquare > 49.7 {
		t.Errorf("%d permutations, chi-square %.1f", len(counts), chiSquare)
	}
}

func TestHugeDatasetNeedsNoTable(t *testing.T) {
	const size = 1 << 50
	order := mustOrder(t, size, Options{BatchSize: 256, NumShards: 1 << 20, ShardID: 1<<20 - 1, RandomShuffle: true})
	sample := order.At(int64(order.BatchSize)<<22 + 5)
	if sample.Epoch != 1 || sample.Position != 5 || sample.Index < 0 || sample.Index >= size {
		t.Errorf("got %+v", sample)
	}
}
