// Package exec runs a plan: several batches at once, each on a goroutine and a stream of its own,
// handed over in order. It knows no operator.
package exec

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"godali/core/internal/dataset/sampling"
	"godali/core/internal/graph"
	"godali/core/internal/memory"
	"godali/core/internal/op"
	"godali/internal/device"
)

// ErrClosed is returned by an executor that was closed.
var ErrClosed = errors.New("the pipeline is closed")

// Config is an executor's resources.
type Config struct {
	// GPU is nil for a plan that runs on the CPU alone.
	GPU       device.Device
	BatchSize int
	Threads   int
	// InFlight is the most batches that are started and not handed over.
	InFlight int
	// OnGPU is how many of them may compute at once whatever memory that takes. Zero means all.
	OnGPU       int
	MemoryLimit int
	OnError     ErrorPolicy
	// MaxErrors is the most bad samples that OnError passes over. A negative number sets no limit.
	MaxErrors int
	// Guide is the executor whose reader this one follows, if there is one.
	Guide *Guide
}

// After this many batches without a shortage of memory, one more batch may be in flight again.
const widenAfter = 1024

// Executor runs one plan. Its methods may be called from any goroutine.
type Executor struct {
	Config
	plan      *graph.Plan
	readers   []*reader
	inlets    []*inlet
	pool      *memory.Pool
	threads   *threads
	lanes     lanes
	stats     *recorder
	footprint footprint
	slabSizes slabSizes
	// turn admits one caller of Run at a time; unlike a mutex, waiting for it can be interrupted.
	turn    chan struct{}
	fed     chan struct{}
	closing chan struct{}
	closed  chan struct{}
	// active counts the jobs, dropped ones too, and the feeds that use the pool and the lanes.
	active sync.WaitGroup

	mu            sync.Mutex
	isClosed      bool
	course        *course
	badSamples    badSamples
	next          int64       // the iteration that Run returns next
	horizon       int64       // iterations below it may start
	jobs          []*job      // for next, next+1, ...
	dropped       []*job      // must end before any other starts
	unfed         []*op.Batch // dropped jobs may still read them
	window        int         // InFlight, or fewer while memory is short
	sinceCut      int
	forecast      forecast
	lastTry       bool // the first job has the memory all to itself
	shortOfMemory bool // is why the jobs were dropped
	oneAtATime    bool // no batch starts before its turn
}

// New returns an idle executor.
func New(plan *graph.Plan, config Config) *Executor {
	e := &Executor{Config: config, plan: plan, window: config.InFlight,
		pool: memory.NewPool(config.GPU, config.MemoryLimit), threads: newThreads(config.Threads),
		lanes: lanes{gpu: config.GPU}, stats: newRecorder(plan),
		turn: make(chan struct{}, 1), fed: make(chan struct{}, 1),
		closing: make(chan struct{}), closed: make(chan struct{})}
	for _, step := range plan.Steps {
		if dataset, ok := step.Operator.(sampling.Reader); ok {
			e.readers = append(e.readers, newReader(step, dataset))
		}
		if fed, ok := step.Operator.(op.Fed); ok {
			e.inlets = append(e.inlets, &inlet{step: step, Fed: fed})
		}
	}
	e.course = e.firstCourse()
	return e
}

// Pool is the executor's memory.
func (e *Executor) Pool() *memory.Pool { return e.pool }

// Prefetch starts the next batches, as far as they have been fed, and does not wait for them.
func (e *Executor) Prefetch() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.horizon = e.next + int64(e.reach())
	e.startJobs()
}

// Run returns the next batch's outputs, each with a reference for the caller. An error of the batch
// uses it up; an error of ctx does not.
func (e *Executor) Run(ctx context.Context) ([]*op.Batch, error) {
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	began := time.Now()
	finished, err := e.awaitFirst(ctx)
	if e.stats.consumerWaited(began, finished); err != nil {
		return nil, err
	}
	return finished.outputs, finished.err
}

func (e *Executor) awaitFirst(ctx context.Context) (*job, error) {
	for {
		first, err := e.firstJob()
		if err != nil {
			return nil, err
		}
		var done, fed <-chan struct{} = nil, e.fed
		if first != nil {
			done, fed = first.done, nil
			e.spinFor(done)
		}
		select {
		case <-done:
			if e.take(first) {
				return first, nil
			}
		case <-fed:
		case <-e.closing:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// firstJob returns the job to wait for, or nil if it waits to be fed.
func (e *Executor) firstJob() (*job, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.isClosed {
		return nil, ErrClosed
	}
	if e.courseAt(e.next) != e.course {
		e.abandonForecast()
	}
	if len(e.dropped) > 0 {
		return e.dropped[0], nil
	}
	for _, inlet := range e.inlets {
		if err := inlet.supplyFirst(); err != nil {
			return nil, fmt.Errorf("%v: %w", inlet.step.Node, err)
		}
	}
	e.horizon = e.next + int64(e.reach())
	if e.startJobs(); len(e.jobs) == 0 {
		return nil, nil
	}
	return e.jobs[0], nil
}

func (e *Executor) startJobs() {
	defer e.admitJobs()
	for !e.isClosed && len(e.dropped) == 0 && e.next+int64(len(e.jobs)) < e.horizon {
		job := &job{Executor: e, iteration: e.next + int64(len(e.jobs)), done: make(chan struct{})}
		job.course, job.admitted = e.courseAt(job.iteration), make(chan struct{})
		for _, inlet := range e.inlets {
			if len(inlet.queue) <= len(e.jobs) {
				return
			}
			job.fed = append(job.fed, inlet.queue[len(e.jobs)])
		}
		e.jobs = append(e.jobs, job)
		e.active.Go(job.execute)
	}
}

// take reports whether a finished job's result is the caller's.
func (e *Executor) take(finished *job) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.isClosed:
		return false
	case len(e.dropped) > 0:
		release(finished.outputs)
		if e.dropped = e.dropped[1:]; len(e.dropped) == 0 {
			release(e.unfed)
			if e.unfed = nil; e.shortOfMemory {
				e.pool.Trim()
			}
			e.shortOfMemory = false
		}
		return false
	case errors.Is(finished.err, device.ErrOutOfMemory) && !e.lastTry:
		// A batch is a pure function of its iteration, so later ones can be dropped and made again.
		e.window, e.sinceCut, e.lastTry = max(e.reach()-1, 1), 0, e.reach() == 1
		e.horizon, e.shortOfMemory = e.next, true
		e.dropJobs(len(e.jobs))
		return false
	}
	e.account(finished)
	e.jobs, e.next, e.lastTry = e.jobs[1:], e.next+1, false
	if e.sinceCut++; e.sinceCut%widenAfter == 0 {
		e.window = min(e.window+1, e.InFlight)
	}
	for _, inlet := range e.inlets {
		inlet.consumeFirst()
	}
	return true
}

// dropJobs cancels the first jobs.
func (e *Executor) dropJobs(count int) {
	for _, job := range e.jobs[:count] {
		job.cancelled.Store(true)
		job.letIn()
	}
	e.dropped, e.jobs = append(e.dropped, e.jobs[:count]...), e.jobs[count:]
}

// Close stops the work and frees everything but the outputs that callers still hold. If ctx ends
// first, as when a read is stuck, the freeing goes on in the background.
func (e *Executor) Close(ctx context.Context) error {
	e.mu.Lock()
	if !e.isClosed {
		e.isClosed = true
		e.dropJobs(len(e.jobs))
		close(e.closing)
		go e.freeAll()
	}
	e.mu.Unlock()
	select {
	case <-e.closed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *Executor) freeAll() {
	defer close(e.closed)
	e.active.Wait()
	for _, job := range e.dropped {
		release(job.outputs)
	}
	release(e.unfed)
	for _, inlet := range e.inlets {
		inlet.close()
	}
	for _, step := range e.plan.Steps {
		if closer, ok := step.Operator.(interface{ Close() }); ok && !e.Guide.lends(step) {
			closer.Close()
		}
	}
	e.lanes.close()
	e.pool.Close()
	e.Guide.Release()
}

func release(batches []*op.Batch) {
	for _, batch := range batches {
		batch.Release()
	}
}
