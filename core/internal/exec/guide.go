package exec

import (
	"errors"
	"fmt"
	"slices"

	"godali/core/internal/dataset/sampling"
	"godali/core/internal/graph"
	"godali/core/internal/op"
	"godali/core/internal/rng"
)

// Guide lends an executor's reader and its order to another executor. A nil Guide lends nothing.
type Guide struct {
	lender *Executor
	step   *graph.Step
	order  *sampling.Order
}

// Lend keeps the executor's only reader open until the guide is released.
func (e *Executor) Lend(batchSize int) (*Guide, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.isClosed:
		return nil, ErrClosed
	case len(e.readers) != 1 || e.leader() != 0:
		return nil, errors.New("a guide must have one reader, without a sampler")
	case batchSize != e.BatchSize:
		return nil, fmt.Errorf("batch_size is %d, but the guide's is %d", batchSize, e.BatchSize)
	}
	e.active.Add(1)
	return &Guide{e, e.readers[0].step, e.course.orders[0]}, nil
}

// Started returns the reader by its node, for compiling a plan that shares it.
func (g *Guide) Started() map[*graph.Node]op.Operator {
	if g == nil {
		return nil
	}
	return map[*graph.Node]op.Operator{g.step.Node: g.step.Operator}
}

// Release ends the loan. An executor releases the guide of its Config when it is closed.
func (g *Guide) Release() {
	if g != nil {
		g.lender.active.Done()
	}
}

func (g *Guide) lends(step *graph.Step) bool { return g != nil && g.step.Node == step.Node }

// SeekTo makes the next batch the one that follows position samples, gives the random steps other than
// readers their keys, and discards the data that was fed. Only with ahead are later batches begun.
func (e *Executor) SeekTo(position int64, keys []rng.Key, ahead bool) error {
	if position < 0 || position > sampling.MaxCount {
		return fmt.Errorf("the position must be from 0 to %d, not %d", int64(sampling.MaxCount), position)
	}
	drawing := slices.DeleteFunc(slices.Clone(e.plan.Steps), func(step *graph.Step) bool {
		_, reads := step.Operator.(sampling.Reader)
		return reads || !step.Node.Schema.Random()
	})
	if len(keys) != len(drawing) {
		return fmt.Errorf("got %d keys for %d random operators", len(keys), len(drawing))
	}
	return e.changeCourse(func(next *course) error {
		for i, step := range drawing {
			next.keys[step.Index] = keys[i]
		}
		for i := range next.counts {
			next.counts[i] = position
		}
		next.position, e.oneAtATime, e.horizon = position, !ahead, e.next
		e.discardAll()
		return nil
	})
}
