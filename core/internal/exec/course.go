package exec

import (
	"fmt"
	"slices"

	"godali/core/internal/dataset/sampling"
	"godali/core/internal/graph"
	"godali/core/internal/op"
	"godali/core/internal/rng"
)

// course says which samples and random numbers each iteration gets. It never changes: to move to
// another epoch or a checkpoint, the executor takes another.
type course struct {
	// The fields below hold at the iteration base.
	base      int64
	batchSize int
	// Each reader's order, and how many of its samples are read.
	orders []*sampling.Order
	counts []int64
	// epoch and position identify the samples where no order does.
	epoch, position int64
	keys            []rng.Key // of each step
}

func (c *course) samplesBefore(iteration int64) int64 {
	return (iteration - c.base) * int64(c.batchSize)
}

// at returns the same course with another base, as a copy that may be changed.
func (c *course) at(iteration int64) *course {
	moved, read := *c, c.samplesBefore(iteration)
	moved.orders, moved.counts, moved.keys = slices.Clone(c.orders), slices.Clone(c.counts), slices.Clone(c.keys)
	moved.base, moved.position = iteration, c.position+read
	for i := range moved.counts {
		moved.counts[i] += read
	}
	return &moved
}

func (e *Executor) firstCourse() *course {
	first := &course{batchSize: e.BatchSize, counts: make([]int64, len(e.readers))}
	for _, reader := range e.readers {
		order := reader.Order()
		if e.Guide.lends(reader.step) {
			order = e.Guide.order
		}
		first.orders = append(first.orders, order)
	}
	for _, step := range e.plan.Steps {
		first.keys = append(first.keys, step.Key)
	}
	return first
}

// reader is a step that reads a dataset.
type reader struct {
	sampling.Reader
	step *graph.Step
	// sampled says that the user chooses its samples, and its order is not used.
	sampled     bool
	fingerprint func() string
}

func newReader(step *graph.Step, dataset sampling.Reader) *reader {
	return &reader{dataset, step, step.Node.Args.PerSample(op.SamplerArg), sampling.Fingerprint(dataset)}
}

func (r *reader) sampledBy(in *inlet) bool {
	i := slices.Index(r.step.ArgNames, op.SamplerArg)
	return i >= 0 && r.step.ArgInputs[i].Step == in.step
}

// leader returns the reader whose order gives the samples their identity, or -1.
func (e *Executor) leader() int {
	return slices.IndexFunc(e.readers, func(r *reader) bool { return !r.sampled })
}

// Progress returns each reader's place, by its step, after the batches that were handed over.
func (e *Executor) Progress() map[*graph.Step]sampling.Progress {
	e.mu.Lock()
	defer e.mu.Unlock()
	all, now := map[*graph.Step]sampling.Progress{}, e.course.at(e.next)
	for i, reader := range e.readers {
		all[reader.step] = now.orders[i].Progress(now.counts[i])
	}
	return all
}

// SetEpoch makes the next batch the first of an epoch, and discards the data that was fed.
func (e *Executor) SetEpoch(epoch int64) error {
	if epoch < 0 || epoch > sampling.MaxEpoch {
		return fmt.Errorf("the epoch must be from 0 to %d, not %d", sampling.MaxEpoch, epoch)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.isClosed {
		return ErrClosed
	}
	now, ahead := e.course.at(e.next), 0
	if !e.cameTrue(epoch) {
		e.abandonForecast()
		ahead = e.batchesBefore(epoch, now)
	}
	if ahead < 0 {
		e.discardAll()
	} else {
		e.dropJobs(ahead)
		e.next += int64(ahead)
	}
	e.course = now.from(e.next, epoch)
	e.foresee(e.course)
	return nil
}

// batchesBefore returns how many of the jobs lie before an epoch, if the others are its first
// batches and so can be kept, or else -1.
func (e *Executor) batchesBefore(epoch int64, now *course) int {
	if len(e.inlets) > 0 || e.leader() < 0 {
		return -1
	}
	var samples []int64
	for i, order := range now.orders {
		start, whole := order.StartOf(epoch)
		if !whole {
			return -1
		}
		samples = append(samples, start-now.counts[i])
	}
	ahead, size := samples[0], int64(e.BatchSize)
	if slices.Min(samples) != slices.Max(samples) || ahead < 0 || ahead%size != 0 || ahead/size > int64(len(e.jobs)) {
		return -1
	}
	return int(ahead / size)
}

// PadEpochs makes the readers pad from now on, as if they had been given pad_last_batch.
func (e *Executor) PadEpochs() error {
	return e.changeCourse(func(next *course) (err error) {
		for i, order := range next.orders {
			if order.PadLastBatch {
				continue
			}
			if next.orders[i], next.counts[i], err = order.Resume(order.State(next.counts[i]), true); err != nil {
				return err
			}
			e.dropJobs(len(e.jobs))
		}
		return nil
	})
}

// changeCourse lets change edit a copy of the course from the next batch on, and takes that copy.
func (e *Executor) changeCourse(change func(next *course) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.isClosed {
		return ErrClosed
	}
	e.abandonForecast()
	next := e.course.at(e.next)
	if err := change(next); err != nil {
		return err
	}
	next.base, e.course = e.next, next
	return nil
}

// discardAll drops the work and the data that lie ahead. A value that is repeated stays.
func (e *Executor) discardAll() {
	e.dropJobs(len(e.jobs))
	for _, inlet := range e.inlets {
		if inlet.WhenStarved() != op.RepeatLast {
			e.unfed, inlet.queue = append(e.unfed, inlet.queue...), nil
		}
	}
	if len(e.dropped) == 0 {
		release(e.unfed)
		e.unfed = nil
	}
}
