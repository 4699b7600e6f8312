package exec

import (
	"errors"
	"fmt"
	"strconv"

	"godali/core/internal/dataset/sampling"
	"godali/core/internal/rng"
)

// State is an executor's place between two batches. Checkpoints store it, so its meaning never changes.
type State struct {
	Epoch    int64 `json:"epoch"`
	Position int64 `json:"position"`
	// Keys has the key of each random operator, as text, since many JSON parsers round numbers.
	Keys    []string      `json:"keys"`
	Readers []ReaderState `json:"readers"`
}

// ReaderState is a reader's dataset and its place in it.
type ReaderState struct {
	Samples     int    `json:"samples"`
	Fingerprint string `json:"fingerprint"`
	ShardID     int    `json:"shard_id"`
	sampling.State
}

// State returns the place before the last unused batches that were handed over.
func (e *Executor) State(unused int) (State, error) {
	e.mu.Lock()
	now, handed := e.course.at(e.next-int64(unused)), e.next-e.course.base
	e.mu.Unlock()
	if unused < 0 || int64(unused) > handed {
		return State{}, fmt.Errorf("%d batches cannot be unused, as %d were handed over", unused, handed)
	}
	state := State{Epoch: now.epoch, Position: now.position, Keys: []string{}, Readers: []ReaderState{}}
	for _, step := range e.plan.Steps {
		if step.Node.Schema.Random() {
			state.Keys = append(state.Keys, fmt.Sprintf("%016x", uint64(now.keys[step.Index])))
		}
	}
	for i, reader := range e.readers {
		order := now.orders[i]
		state.Readers = append(state.Readers,
			ReaderState{order.Size(), reader.fingerprint(), order.ShardID, order.State(now.counts[i])})
	}
	return state, nil
}

var errDamagedState = errors.New("the checkpoint is damaged")

// Restore goes on from a state of the same graph, and discards the data that was fed. It takes over
// the state's random keys, unless they are another rank's and this one was seeded itself.
func (e *Executor) Restore(state State, seeded bool) error {
	if len(state.Readers) != len(e.readers) || state.Epoch < 0 || state.Position < 0 || state.Position > sampling.MaxCount {
		return errDamagedState
	}
	otherRank := false
	for i, reader := range e.readers {
		stored, order := state.Readers[i], reader.Order()
		switch {
		case stored.Samples != order.Size():
			return fmt.Errorf("%v: the checkpoint is of another dataset, with %d samples rather than %d",
				reader.step.Node, stored.Samples, order.Size())
		case stored.Fingerprint != reader.fingerprint():
			return fmt.Errorf("%v: the checkpoint is of another dataset, whose %d samples have other names or another order",
				reader.step.Node, stored.Samples)
		}
		otherRank = otherRank || stored.Shards == order.NumShards && stored.ShardID != order.ShardID
	}
	return e.changeCourse(func(next *course) (err error) {
		if next.keys = e.firstCourse().keys; !seeded || !otherRank {
			if err := e.readKeys(state.Keys, next.keys); err != nil {
				return err
			}
		}
		next.epoch, next.position = state.Epoch, state.Position
		for i, reader := range e.readers {
			order, stored := reader.Order().From(0), state.Readers[i].State
			order.Seed = uint64(next.keys[reader.step.Index])
			if next.orders[i], next.counts[i], err = order.Resume(stored, stored.Padded || order.PadLastBatch); err != nil {
				return fmt.Errorf("%v: %w: %w", reader.step.Node, errDamagedState, err)
			}
		}
		e.discardAll()
		return nil
	})
}

func (e *Executor) readKeys(stored []string, keys []rng.Key) error {
	for _, step := range e.plan.Steps {
		if !step.Node.Schema.Random() {
			continue
		}
		if len(stored) == 0 {
			return errDamagedState
		}
		key, err := strconv.ParseUint(stored[0], 16, 64)
		if err != nil {
			return errDamagedState
		}
		keys[step.Index], stored = rng.Key(key), stored[1:]
	}
	return nil
}
