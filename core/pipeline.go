// Package core builds and runs godali's pipelines.
//
// Make nodes with NewNode, give their outputs to New, and call Run for each batch.
package core

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"

	"godali/core/internal/exec"
	"godali/core/internal/graph"
	"godali/cudaops/driver"
	"godali/internal/device"
)

// ErrClosed is returned by a pipeline after Close.
var ErrClosed = exec.ErrClosed

// ErrOutOfMemory is wrapped by the error of a batch that does not fit, even alone.
var ErrOutOfMemory = device.ErrOutOfMemory

// Stats is an account of where a pipeline's time and memory go. It encodes to JSON.
type Stats = exec.Stats

// Pipeline makes batches, in order, ahead of their use. Its methods may be called from any goroutine.
type Pipeline struct {
	plan      *graph.Plan
	executor  *exec.Executor
	signature func() graph.Signature
	seed      int64
	seeded    bool
	warnings  []string
}

// GPUCount returns the number of GPUs that can be used.
func GPUCount() int {
	count, _ := driver.Count()
	return count
}

// New builds a pipeline. It lists datasets, but makes no batch before Prefetch or Run.
func New(options Options, outputs ...Output) (*Pipeline, error) {
	return newPipeline(options, outputs, (*Pipeline).openGPU)
}

type gpuOpener func(p *Pipeline, id *int, wanted bool) (device.Device, error)

func newPipeline(options Options, outputs []Output, open gpuOpener) (*Pipeline, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	var kept []*graph.Node
	for _, node := range options.Preserve {
		kept = append(kept, node.node)
	}
	nodes, err := graph.New(edges(outputs), kept)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{signature: sync.OnceValue(nodes.Signature), seed: rand.Int64(), seeded: options.Seed != nil}
	if options.Seed != nil {
		p.seed = *options.Seed
	}
	gpu, err := open(p, options.DeviceID, nodes.WantsGPU())
	if err != nil {
		return nil, err
	}
	guide, err := options.guide()
	if err != nil {
		return nil, err
	}
	p.plan, err = nodes.Compile(graph.Options{BatchSize: options.BatchSize, Seed: p.seed,
		CPUOnly: gpu == nil, Optimize: !options.NoFuse, Started: guide.Started()})
	if err != nil {
		guide.Release()
		return nil, err
	}
	inFlight, onGPU := options.inFlight(gpu != nil)
	p.executor = exec.New(p.plan, exec.Config{GPU: gpu, BatchSize: options.BatchSize,
		Threads: options.threads(gpu != nil), InFlight: inFlight, OnGPU: onGPU, MemoryLimit: options.MemoryLimit,
		OnError: options.OnError, MaxErrors: options.maxErrors(), Guide: guide})
	return p, nil
}

// openGPU returns nil if the pipeline runs on the CPU.
func (p *Pipeline) openGPU(id *int, wanted bool) (device.Device, error) {
	if id == nil && !wanted {
		return nil, nil
	}
	count, cause := driver.Count()
	switch {
	case id == nil && count == 0:
		p.warnings = append(p.warnings, fmt.Sprintf("the pipeline asks for a GPU, but runs on the CPU: %v", cause))
		return nil, nil
	case id == nil:
		return driver.Open(driver.Current())
	case count == 0:
		return nil, fmt.Errorf("device_id %d does not exist: %w; leave device_id out to run on the CPU", *id, cause)
	case *id < 0 || *id >= count:
		return nil, fmt.Errorf("device_id %d does not exist: the GPUs are numbered 0 to %d", *id, count-1)
	case !wanted:
		return nil, nil
	}
	return driver.Open(*id)
}

// Warnings returns what the user should know about how the pipeline was built.
func (p *Pipeline) Warnings() []string { return p.warnings }

// DeviceID returns the GPU in use, or -1.
func (p *Pipeline) DeviceID() int { return ordinal(p.executor.GPU) }

func ordinal(gpu device.Device) int {
	if gpu == nil {
		return -1
	}
	return gpu.Ordinal()
}

// Seed returns the seed in use.
func (p *Pipeline) Seed() int64 { return p.seed }

// Threads returns the most threads that work at once.
func (p *Pipeline) Threads() int { return p.executor.Threads }

// Prefetch starts on the next batches and does not wait for them.
func (p *Pipeline) Prefetch() { p.executor.Prefetch() }

// Run returns the next batch of each output, complete; the caller releases them. If a batch gives an
// error, as one with a bad sample does by default, the next call returns the next batch. If ctx ends,
// the next call goes on waiting for the same one.
func (p *Pipeline) Run(ctx context.Context) ([]*Batch, error) {
	outputs, err := p.executor.Run(ctx)
	if err != nil {
		return nil, err
	}
	batches := make([]*Batch, len(outputs))
	for i, output := range outputs {
		batches[i] = &Batch{output, p.executor.Pool(), p.executor.GPU}
	}
	return batches, nil
}

// Node returns the node with a name.
func (p *Pipeline) Node(name string) (*Node, error) {
	for _, step := range p.plan.Steps {
		if step.Node.Name == name && name != "" {
			return &Node{step.Node}, nil
		}
	}
	return nil, fmt.Errorf("the pipeline has no operator named %q", name)
}

// Feed queues a copy of a batch for an external source. The data is not read after Feed returns.
func (p *Pipeline) Feed(source *Node, data Data) error {
	if source == nil {
		return errors.New("the external source is missing")
	}
	batch, gpu, err := data.open(p.executor.GPU)
	if err != nil {
		return fmt.Errorf("%v: %w", source.node, err)
	}
	return p.executor.Feed(source.node, batch, gpu, device.Stream(data.Stream))
}

// Explain returns the plan after fusion, with its devices, as text for people.
func (p *Pipeline) Explain() string { return p.plan.Explain() }

// Stats returns the account of the batches so far.
func (p *Pipeline) Stats() Stats { return p.executor.Stats() }

// Trace writes a timeline of the latest 256 batches, which Perfetto opens.
func (p *Pipeline) Trace(to io.Writer) error { return p.executor.WriteTrace(to) }

// Close frees all that the pipeline holds; batches stay valid until they are released. If ctx ends
// first, the freeing goes on in the background. Close may be called again.
func (p *Pipeline) Close(ctx context.Context) error { return p.executor.Close(ctx) }
