package exec

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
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
	course    *course
	iteration int64
	slots     []slot
	bad       []*SampleError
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

	if j.err = j.lineUp(); j.err != nil {
		return
	}
	// This ends, because an operator asks to retry a sample only once, and substitutes run out.
	for {
		samples := j.samples()
		j.outputs, j.err = j.attempt(samples)
		if j.err == nil {
			j.timeline.samples = len(samples)
			j.notePlaces()
			return
		}
		if j.err != errRetry && !j.passOver() {
			return
		}
		j.timeline.retries++
	}
}

// lineUp gives the batch its slots.
func (j *job) lineUp() error {
	count, setBy := j.BatchSize, "the reader"
	for i, batch := range j.fed {
		node := j.inlets[i].step.Node
		if i == 0 && j.leader() < 0 {
			count, setBy = batch.Len(), node.String()
		}
		if batch.Len() != count {
			return fmt.Errorf("%v: got %d samples, but %s has %d in the same batch", node, batch.Len(), setBy, count)
		}
	}
	j.slots = make([]slot, count)
	if leader := j.leader(); leader >= 0 {
		for i := range j.slots {
			j.slots[i].Sample = j.course.orders[leader].At(j.countBefore(leader, i))
		}
		return nil
	}
	first := j.course.position + j.course.samplesBefore(j.iteration)
	for i := range j.slots {
		if j.Guide != nil {
			j.slots[i].Sample = j.Guide.order.At(first + int64(i))
		} else {
			j.slots[i].Epoch, j.slots[i].Position = j.course.epoch, first+int64(i)
		}
	}
	return nil
}

// countBefore is the number of samples that a reader's order has before a slot.
func (j *job) countBefore(reader, slot int) int64 {
	return j.course.counts[reader] + j.course.samplesBefore(j.iteration) + int64(slot)
}

// bindIndices tells a step, if it is a reader, which samples to read.
func (j *job) bindIndices(step *graph.Step, ctx *op.Context) error {
	which := slices.IndexFunc(j.readers, func(r *reader) bool { return r.step == step })
	if which < 0 {
		return nil
	}
	order, sampled, leads := j.course.orders[which], j.readers[which].sampled, which == j.leader()
	chosen := ctx.Values(op.SamplerArg)
	ctx.Indices = make([]int, ctx.Len())
	for i, sample := range ctx.Samples {
		slot := &j.slots[sample.Slot]
		switch {
		case sampled:
			indices := chosen.At(i)
			if len(indices) == 0 {
				return op.BadArg(op.SamplerArg, "gives no index for sample %d", sample.Slot)
			}
			index := indices[slot.failures%len(indices)]
			if index < 0 || index >= float64(order.Size()) {
				return op.BadArg(op.SamplerArg, "gives the index %.0f, but the dataset has %d samples", index, order.Size())
			}
			ctx.Indices[i] = int(index)
		case slot.failures > 0:
			ctx.Indices[i] = int(order.Substitute(j.countBefore(which, sample.Slot), int64(slot.failures-1)))
		case leads:
			ctx.Indices[i] = int(slot.Index)
		default:
			ctx.Indices[i] = int(order.At(j.countBefore(which, sample.Slot)).Index)
		}
	}
	return nil
}

// internalError is the error for a recovered panic.
func internalError(cause any) error {
	if aborted, ok := cause.(abort); ok {
		return aborted.error
	}
	return fmt.Errorf("internal error in godali: %v\n%s", cause, debug.Stack())
}
