package readers

import (
	"context"
	"time"

	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
)

// dataset is what a format has to supply to become a reader.
type dataset struct {
	size int
	name func(index int) string
	// source names one output of a sample, where that says more than name.
	source func(index, output int) string
	// read gives a sample all its outputs. Its error names the file.
	read func(s *sample) error
	// bind stands in for read, for a dataset with per-sample arguments.
	bind func(ctx *op.Context) func(s *sample) error
	// layouts is that of each output, as far as any has one.
	layouts map[int]string
	// computes says that a slow sample is busy rather than waiting.
	computes bool
}

// declared is a reader whose arguments are checked, and whose dataset is not opened yet.
type declared struct {
	args    op.Args
	outputs int
	open    func(store *storage.Store) (dataset, error)
}

func declare(args op.Args, outputs int, open func(store *storage.Store) (dataset, error)) (op.Operator, error) {
	return declared{args, outputs, open}, samplingOptions(args).Check()
}

func (d declared) OutputCount() int { return d.outputs }

func (d declared) Run(*op.Context) ([]*op.Batch, error) { panic("the reader was not started") }

func (d declared) Start(env op.Env) (op.Operator, error) { return d.start(env) }

func (d declared) start(env op.Env) (*reader, error) {
	r := &reader{Store: &storage.Store{}, outputs: d.outputs}
	var err error
	if r.dataset, err = d.open(r.Store); err == nil {
		r.sampler, err = newSampler(r.dataset.size, r.dataset.name, d.args, env)
	}
	if err != nil {
		r.Close()
	}
	return r, err
}

// reader is a started reader of any format.
type reader struct {
	sampler
	*storage.Store
	dataset dataset
	outputs int
}

func (r *reader) Run(ctx *op.Context) ([]*op.Batch, error) {
	data, indices := &r.dataset, r.indices(ctx)
	read := data.read
	if data.bind != nil {
		read = data.bind(ctx)
	}
	batch := newGathering(ctx, r.outputs, indices, read)
	if data.computes && !r.Connected() {
		batch.readOnThreads(0)
	} else {
		batch.readFrom(r.Store)
	}
	outputs, err := batch.finish(data.name)
	for number, output := range outputs {
		output.Layout, output.Source = data.layouts[number], func(i int) string { return data.name(indices[i]) }
		if data.source != nil {
			output.Source = func(i int) string { return data.source(indices[i], number) }
		}
	}
	return outputs, err
}

// readFrom reads a batch whose time goes into storage. Where that makes it wait, more reads are
// in flight than the pipeline has threads.
func (g *gathering) readFrom(store *storage.Store) {
	const requestsAtOnce, diskReadsAtOnce, probes = 64, 16, 2
	if store.Connected() {
		g.readOverlapped(0, requestsAtOnce)
		return
	}
	if g.ctx.Len() < diskReadsAtOnce {
		g.readOnThreads(0)
		return
	}
	for i := range probes {
		began := time.Now()
		g.readRange(context.Background(), i, i+1)
		// The page cache is several times faster than this, and disks are slower.
		if time.Since(began) < 100*time.Microsecond+time.Duration(g.bytes(i))*time.Nanosecond {
			g.readOnThreads(i + 1)
			return
		}
	}
	g.readOverlapped(probes, diskReadsAtOnce)
}

func (g *gathering) readOnThreads(first int) {
	// Enough to hide the cost of handing out work, and few enough to share a small batch.
	grain := min(g.ctx.Len()/8, 4)
	g.ctx.Parallel(g.ctx.Len()-first, grain, func(from, to int) { g.readRange(context.Background(), first+from, first+to) })
}

func (g *gathering) readOverlapped(first, width int) {
	g.ctx.Overlap(g.ctx.Len()-first, width, func(wanted context.Context, i int) { g.readRange(wanted, first+i, first+i+1) })
}
