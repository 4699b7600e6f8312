package exec

import (
	"slices"

	"godali/core/internal/graph"
	"godali/core/internal/op"
)

// branch is the part of a run that meets a condition.
type branch struct {
	samples []op.Sample
	// places is the index of each sample in the outer branch.
	places []int
	// skipped says that nothing runs in the branch. A batch with no samples skips nothing, as its
	// outputs still need their types.
	skipped bool
}

// enter returns a branch's samples, which it finds when they are first needed.
func (r *run) enter(planned *graph.Branch) (*branch, error) {
	if planned == nil {
		return &r.whole, nil
	}
	if r.branches[planned.Index] == nil {
		outer, err := r.enter(planned.Outer)
		if err != nil || outer.skipped {
			return outer, err
		}
		predicate, err := r.value(planned.Predicate())
		if err != nil {
			return nil, err
		}
		r.branches[planned.Index] = outer.divide(planned.Fork, op.Numbers(predicate))
	}
	return r.entered(planned), nil
}

func (r *run) entered(planned *graph.Branch) *branch { return &r.branches[planned.Index][planned.Side] }

func (b *branch) divide(fork op.Fork, predicate op.Values) []branch {
	sides := make([]branch, fork.Sides())
	for i, sample := range b.samples {
		side := &sides[0]
		// The deciding step refuses a predicate that is not one number.
		if value := predicate.At(i); len(value) > 0 {
			side = &sides[fork.Side(value[0])]
		}
		side.samples, side.places = append(side.samples, sample), append(side.places, i)
	}
	for i := range sides {
		sides[i].skipped = len(sides[i].samples) == 0 && len(b.samples) > 0
	}
	return sides
}

// narrow picks the samples of an inner branch, which has been entered, from a result of an outer one.
func (r *run) narrow(batch *op.Batch, outer, inner *graph.Branch) *op.Batch {
	if inner == outer || len(r.entered(inner).samples) == batch.Len() {
		return batch
	}
	places := slices.Clone(r.entered(inner).places)
	for between := inner.Outer; between != outer; between = between.Outer {
		for i, place := range places {
			places[i] = r.entered(between).places[place]
		}
	}
	return batch.Pick(places)
}
