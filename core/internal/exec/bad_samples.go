package exec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"godali/core/internal/dataset/sampling"
	"godali/core/internal/graph"
	"godali/core/internal/op"
)

// ErrorPolicy says what becomes of a batch with a bad sample.
type ErrorPolicy int

// The policies. Under the last two, a batch that would be empty gets one substitute.
const (
	Raise      ErrorPolicy = iota // the batch gives an error
	Skip                          // the batch is shorter
	Substitute                    // another sample takes the place
)

// maxSubstitutes bounds the work on a dataset in which nothing can be read.
const maxSubstitutes = 100

// SampleError is the status of a sample that could not be made.
type SampleError struct {
	Node      *graph.Node
	Iteration int64
	Slot      int
	// Source is where the sample came from, if that is known.
	Source string
	Cause  error

	// A reader's cause may say more exactly what it could not read.
	causeNamesSource bool
}

func (e *SampleError) Error() string {
	if e.causeNamesSource && strings.Contains(e.Cause.Error(), e.Source) {
		return fmt.Sprintf("%v: %v", e.Node, e.Cause)
	}
	return fmt.Sprintf("%v: %s: %v", e.Node, cmp.Or(e.Source, fmt.Sprint("sample ", e.Slot)), e.Cause)
}

func (e *SampleError) Unwrap() error { return e.Cause }

// sampleErrors is the error of a run that only samples have stopped.
type sampleErrors []*SampleError

func (s sampleErrors) Error() string { return errors.Join(s.Unwrap()...).Error() }

func (s sampleErrors) Unwrap() []error {
	all := make([]error, len(s))
	for i, failure := range s {
		all[i] = failure
	}
	return all
}

// slot is a place in a batch. What it holds in the end depends only on which samples are bad, not on
// the order in which that shows, so devices and fusion change nothing.
type slot struct {
	sampling.Sample
	// failures counts the bad samples that the slot has held.
	failures int
	empty    bool
}

// samples returns the identities of what the slots hold now.
func (j *job) samples() []op.Sample {
	samples := make([]op.Sample, 0, len(j.slots))
	for i := range j.slots {
		// Where the dataset has no substitute, the next good sample of the batch is taken twice.
		for j.slots[i].empty && j.OnError == Substitute {
			i = (i + 1) % len(j.slots)
		}
		if slot := &j.slots[i]; !slot.empty {
			samples = append(samples, op.Sample{Slot: i, Epoch: slot.Epoch, Position: slot.Position})
		}
	}
	return samples
}

// passOver removes or replaces the samples that have stopped a run, and reports whether to run again.
func (j *job) passOver() bool {
	failures, onlySamples := j.err.(sampleErrors)
	if !onlySamples {
		return false
	}
	j.bad = append(j.bad, failures...)
	if j.OnError == Raise {
		return false
	}
	spares := j.substitutes()
	for _, failure := range slices.CompactFunc(slices.Clone(failures), func(a, b *SampleError) bool { return a.Slot == b.Slot }) {
		slot := &j.slots[failure.Slot]
		slot.failures++
		slot.empty = j.OnError == Skip || slot.failures > spares
	}
	if slices.ContainsFunc(j.slots, func(s slot) bool { return !s.empty }) {
		return true
	}
	if j.slots[0].failures > spares {
		j.err = fmt.Errorf("the batch has no good sample, and none was found to stand in: %w", j.bad[0])
		return false
	}
	j.slots[0].empty = false
	return true
}

// substitutes is how often a slot can get another sample from the readers. Data that was fed exists
// only for the batch's own samples, unless all that it does is choose a reader's.
func (j *job) substitutes() int {
	if len(j.readers) == 0 {
		return 0
	}
	count := maxSubstitutes
	for i, reader := range j.readers {
		if !reader.sampled {
			count = min(count, int(j.course.orders[i].Substitutes()))
		} else if !slices.ContainsFunc(j.inlets, reader.sampledBy) {
			return 0
		}
	}
	for i, inlet := range j.inlets {
		if !slices.ContainsFunc(j.readers, func(r *reader) bool { return r.sampledBy(inlet) }) {
			return 0
		}
		for sample := range j.fed[i].Len() {
			count = min(count, j.fed[i].Shapes.Volume(sample)-1)
		}
	}
	return count
}

// notePlaces tells the consumer of a shortened batch which samples are left.
func (j *job) notePlaces() {
	if j.timeline.samples == len(j.slots) {
		return
	}
	var places []int
	for i, slot := range j.slots {
		if !slot.empty {
			places = append(places, i)
		}
	}
	for _, output := range j.outputs {
		output.Places = places
	}
}

// badSamples lists each bad sample once, however many epochs meet it.
type badSamples struct {
	list []*SampleError
	seen map[sourceOfNode]bool
}

type sourceOfNode struct {
	node   *graph.Node
	source string
}

// account lists the bad samples of a batch that is handed over, and fails it if they are too many.
func (e *Executor) account(finished *job) {
	bad, known := &e.badSamples, len(e.badSamples.list)
	slices.SortStableFunc(finished.bad, func(a, b *SampleError) int { return a.Slot - b.Slot })
	for _, failure := range finished.bad {
		key := sourceOfNode{failure.Node, cmp.Or(failure.Source, fmt.Sprint(failure.Iteration, ".", failure.Slot))}
		if bad.seen == nil {
			bad.seen = map[sourceOfNode]bool{}
		}
		if !bad.seen[key] {
			bad.seen[key], bad.list = true, append(bad.list, failure)
		}
	}
	if finished.err == nil && e.MaxErrors >= 0 && len(bad.list) > max(known, e.MaxErrors) {
		release(finished.outputs)
		finished.outputs, finished.err = nil, fmt.Errorf("%d samples are bad, more than max_errors, which is %d: %w",
			len(bad.list), e.MaxErrors, sampleErrors(slices.Clone(bad.list[known:])))
	}
}

// BadSamples returns the bad samples of the batches that were handed over.
func (e *Executor) BadSamples() []*SampleError {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.badSamples.list)
}
