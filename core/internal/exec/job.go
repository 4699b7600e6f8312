package exec

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"godali/core/internal/graph"
	"godali/core/internal/op"
)

var (
	errCancelled = errors.New("the batch was dropped")
	errRetry     = errors.New("the batch must run again")
)

// job makes the batch of one iteration.
type job struct {
	*Executor
	iteration int64
	fed       []*op.Batch // for each of the executor's inlets
	cancelled atomic.Bool
	retried   map[stepSlot]bool
	timeline  timeline
	admission

	done    chan struct{}
	outputs []*op.Batch
	err     error
}

type stepSlot struct {
	step *graph.Step
	slot int
}

func (j *job) execute() {
	defer close(j.done)
	j.timeline.enter(waitingForThread)
	j.threads.acquire(j.iteration)
	defer j.threads.release()
	j.timeline.enter(scheduling)
	defer j.timeline.end()

	samples, err := j.samples()
	if err != nil {
		j.err = err
		return
	}
	// This ends, because an operator asks to retry a sample only once.
	for j.outputs, j.err = j.attempt(samples); j.err == errRetry; j.outputs, j.err = j.attempt(samples) {
		j.timeline.retries++
	}
	if j.err == nil {
		j.timeline.samples = len(samples)
	}
}

// samples returns the identities of the whole batch.
func (j *job) samples() ([]op.Sample, error) {
	count, setBy := j.BatchSize, "the reader"
	for i, batch := range j.fed {
		node := j.inlets[i].step.Node
		if i == 0 && j.reader == nil {
			count, setBy = batch.Len(), node.String()
		}
		if batch.Len() != count {
			return nil, fmt.Errorf("%v: got %d samples, but %s has %d in the same batch", node, batch.Len(), setBy, count)
		}
	}
	samples := make([]op.Sample, count)
	for slot := range samples {
		samples[slot] = op.Sample{Slot: slot, Position: j.iteration*int64(j.BatchSize) + int64(slot)}
		if j.reader != nil {
			samples[slot].Epoch, samples[slot].Position = j.reader.Locate(j.iteration, slot)
		}
	}
	return samples, nil
}

// internalError is the error for a recovered panic.
func internalError(cause any) error {
	if aborted, ok := cause.(abort); ok {
		return aborted.error
	}
	return fmt.Errorf("internal error in godali: %v\n%s", cause, debug.Stack())
}
