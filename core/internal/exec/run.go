package exec

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"godali/core/internal/graph"
	"godali/core/internal/memory"
	"godali/core/internal/op"
	"godali/core/tensor"
)

// run is one pass over the plan, for any subset of a batch.
//
// Steps run in order. Those on the GPU only queue their work, so a segment (plan, upload, compute)
// lasts until a step needs a GPU result on the host, or the plan ends.
type run struct {
	*job
	whole    branch
	branches [][]branch // for each of the plan's divisions
	// values[step][output] holds a result on each device that has needed it.
	values [][][2]*op.Batch
	segment

	carving sync.Mutex
	slabs   [len(slabSizes{})]slab

	mu        sync.Mutex
	blocks    []*memory.Block
	failures  []*SampleError
	aborted   error
	retry     bool
	settles   bool // it is the first that has succeeded
	fallbacks int
}

func (j *job) attempt(samples []op.Sample) (outputs []*op.Batch, err error) {
	r := &run{job: j, whole: branch{samples: samples}, branches: make([][]branch, len(j.plan.Divisions)),
		values: make([][][2]*op.Batch, len(j.plan.Steps))}
	defer r.finish()
	defer func() {
		if cause := recover(); cause != nil {
			outputs, err = nil, internalError(cause)
		}
	}()
	for _, step := range j.plan.Steps {
		if err := r.status(step, r.runStep(step)); err != nil {
			return nil, err
		}
	}
	j.timeline.enter(scheduling)
	for _, use := range j.plan.Outputs {
		output, err := r.output(use)
		if err := r.status(use.Step, err); err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	if err := r.status(nil, r.endSegment()); err != nil {
		return nil, err
	}
	for _, output := range outputs {
		output.Retain()
	}
	j.timeline.fallbacks = r.fallbacks
	r.noteFootprint(outputs)
	r.noteSlabs()
	return outputs, nil
}

// status says why the run cannot go on after a step, if it cannot.
func (r *run) status(step *graph.Step, err error) error {
	err = cmp.Or(r.aborted, err)
	switch {
	case r.cancelled.Load():
		return errCancelled
	case r.retry:
		return errRetry
	case r.aborted == nil && len(r.failures) > 0:
		slices.SortStableFunc(r.failures, func(a, b *SampleError) int { return a.Slot - b.Slot })
		return sampleErrors(r.failures)
	case err != nil && step != nil:
		return fmt.Errorf("%v: %w", step.Node, err)
	}
	return err
}

func (r *run) runStep(step *graph.Step) error {
	branch, err := r.enter(step.Branch)
	if err != nil || branch.skipped {
		return err
	}
	r.awaitDemand(step)
	r.timeline.enter(stage(step.Index))
	runtime := &stepRuntime{run: r, step: step, samples: branch.samples}
	ctx := &op.Context{Runtime: runtime, Args: step.Node.Args, Device: step.Device,
		Iteration: r.iteration, Samples: branch.samples, Key: r.course.keys[step.Index]}
	if err := r.bindInputs(step, ctx); err != nil {
		return err
	}
	if err := r.bindIndices(step, ctx); err != nil {
		return err
	}
	if len(ctx.Inputs) > 0 && ctx.Inputs[0] != nil && ctx.Inputs[0].Len() == ctx.Len() {
		runtime.source = ctx.Inputs[0].Source
	}
	runtime.indices = ctx.Indices
	outputs, err := step.Operator.Run(ctx)
	if err != nil || runtime.Failed() {
		return err
	}
	if len(outputs) != step.Node.Outputs {
		return fmt.Errorf("gave %d outputs instead of %d", len(outputs), step.Node.Outputs)
	}
	r.values[step.Index] = make([][2]*op.Batch, len(outputs))
	for i, output := range outputs {
		source := output.Source
		if source == nil {
			source = runtime.source
		}
		if output.Pending != nil && (i > 0 || !step.Joined) {
			if output, err = output.Pending.Compute(nil); err != nil || runtime.Failed() {
				return err
			}
		}
		value := *output
		value.Source = source
		r.values[step.Index][i][value.Device] = &value
	}
	return nil
}

func (r *run) bindInputs(step *graph.Step, ctx *op.Context) error {
	for i, inlet := range r.inlets {
		if inlet.step == step {
			ctx.Inputs = append(ctx.Inputs, r.subset(r.fed[i]))
		}
	}
	for _, use := range step.Inputs {
		input, err := r.value(use)
		if err != nil {
			return err
		}
		ctx.Inputs = append(ctx.Inputs, input)
	}
	for i, use := range step.ArgInputs {
		input, err := r.value(use)
		if err != nil {
			return err
		}
		if err := ctx.Bind(step.ArgNames[i], input); err != nil {
			return err
		}
	}
	return nil
}

// subset picks the run's samples from a whole batch.
func (r *run) subset(whole *op.Batch) *op.Batch {
	if len(r.bad) == 0 && len(r.whole.samples) == whole.Len() {
		return whole
	}
	slots := make([]int, len(r.whole.samples))
	for i, sample := range r.whole.samples {
		slots[i] = sample.Slot
	}
	return whole.Pick(slots)
}

// value returns the samples of a step's output that are wanted, or nil for a branch that is skipped.
func (r *run) value(use graph.Use) (*op.Batch, error) {
	if branch, err := r.enter(use.Branch); err != nil || branch.skipped {
		return nil, err
	}
	batch, err := r.placed(use)
	if err != nil {
		return nil, err
	}
	return r.narrow(batch, use.Step.Branch, use.Branch), nil
}

// placed returns a step's output on the device where it is wanted.
func (r *run) placed(use graph.Use) (batch *op.Batch, err error) {
	copies := &r.values[use.Step.Index][use.Index]
	switch {
	case copies[use.Device] != nil:
	case use.ShapeOnly:
		return cmp.Or(copies[:]...), nil
	case use.Device == tensor.GPU:
		copies[tensor.GPU], err = r.upload(copies[tensor.CPU])
	default:
		copies[tensor.CPU], err = r.download(copies[tensor.GPU])
	}
	return copies[use.Device], err
}

// output returns a value in one piece, as frameworks want it.
func (r *run) output(use graph.Use) (*op.Batch, error) {
	copies := r.values[use.Step.Index][use.Index]
	if host := copies[tensor.CPU]; use.Device == tensor.GPU && host != nil && !host.Contiguous() {
		packed, err := r.pack(host, memory.Pinned)
		if err != nil {
			return nil, err
		}
		return r.upload(packed)
	}
	batch, err := r.value(use)
	switch {
	case err != nil || batch.Contiguous() && r.counted(batch.Blocks[0]):
		return batch, err
	case use.Device == tensor.GPU:
		return r.copyOnGPU(batch, memory.Device)
	}
	return r.pack(batch, memory.Host)
}

// counted reports whether a block can outlive the run, as a part of a slab cannot.
func (r *run) counted(block *memory.Block) bool {
	return len(r.branches) == 0 || slices.Contains(r.blocks, block)
}

func (r *run) parallel(count, grain int, work func(from, to int)) {
	err := r.threads.parallel(r.iteration, count, max(grain, 1), func(from, to int) {
		if !r.cancelled.Load() {
			work(from, to)
		}
	})
	if r.cancelled.Load() {
		// The operator must not go on to use what was skipped. attempt recovers.
		err = errCancelled
	}
	if err != nil {
		panic(abort{err})
	}
}

// abort unwinds a run from within an operator.
type abort struct{ error }
