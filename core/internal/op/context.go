package op

import (
	"context"
	"errors"
	"fmt"
	"math"

	"godali/core/internal/memory"
	"godali/core/internal/rng"
	"godali/core/tensor"
	"godali/internal/device"
)

// Sample is the identity of a sample, which it keeps whatever subset of its batch is run.
type Sample struct {
	// Slot is the index within the iteration's whole batch. A copy that stands in for a bad sample
	// has its original's.
	Slot            int
	Epoch, Position int64
}

// Runtime is the executor's service to one node in one run of a batch.
type Runtime interface {
	// Queue takes the primitives of the node's device.
	Queue() device.Queue
	// Block returns memory that lives as long as the run, or an output that lists it. It may be
	// called within Parallel for host memory, which is pinned if the node's output goes to the GPU.
	Block(on tensor.Device, size int) (*memory.Block, error)
	// Parallel calls work on the pipeline's threads for ranges of at most grain that cover [0, count).
	Parallel(count, grain int, work func(from, to int))
	// Overlap calls work for each i in [0, count), up to width at once, without holding a thread. It is
	// for work that mostly waits, as for a server, and that ends with ctx once the batch is dropped.
	Overlap(count, width int, work func(ctx context.Context, i int))
	// Upload copies a host batch to the GPU, before the queue's later launches.
	Upload(batch *Batch) (*Batch, error)
	// Inspect calls check with a copy of device memory, once the work queued so far is done and
	// before any of its results is used.
	Inspect(addr uintptr, size int, check func(copied uintptr)) error

	// Fail gives sample i an error. The operator goes on with the others, and what it returns is
	// dropped. It may be called within Parallel.
	Fail(i int, cause error)
	// Failed reports whether any sample has failed, so that the operator may return ErrSamples.
	Failed() bool
	// Retry asks for the batch to be run again, and Retried then reports true for sample i.
	Retry(i int)
	Retried(i int) bool
	// CountFallbacks records samples that took a slower path than the device's own.
	CountFallbacks(samples int)
}

// ErrSamples is returned by an operator that stops early because samples have failed.
var ErrSamples = errors.New("samples have failed")

// Context is what an operator gets for one batch.
type Context struct {
	Runtime
	Args      Args
	Device    tensor.Device
	Iteration int64
	Samples   []Sample
	Inputs    []*Batch
	Key       rng.Key
	// Indices is, for a reader, each sample's index in its dataset.
	Indices []int

	perSample map[string]Values
}

// Bind supplies a per-sample argument from a host batch.
func (c *Context) Bind(name string, batch *Batch) (err error) {
	if c.perSample == nil {
		c.perSample = map[string]Values{}
	}
	c.perSample[name], err = perSampleValues(c.Args.schema.Arg(name), batch)
	return err
}

// Len is the number of samples, which may be zero.
func (c *Context) Len() int { return len(c.Samples) }

// Values returns a numeric argument for each sample, be it per-sample, constant or the default.
// Call it once a batch, outside the loop over samples.
func (c *Context) Values(name string) Values {
	if values, ok := c.perSample[name]; ok {
		return values
	}
	if value := c.Args.value(name); value != nil {
		return constantValues(value)
	}
	return Values{}
}

// Random returns the operator's random numbers for sample i.
func (c *Context) Random(i int) rng.Stream {
	return rng.NewStream(c.Key, c.Samples[i].Epoch, c.Samples[i].Position)
}

// NewBatch returns an uninitialised, contiguous batch.
func (c *Context) NewBatch(on tensor.Device, dtype tensor.DType, shapes tensor.Shapes, layout string) (*Batch, error) {
	return Allocate(func(size int) (*memory.Block, error) { return c.Block(on, size) },
		Batch{DType: dtype, Layout: layout, Shapes: shapes, Device: on})
}

// maxBatchBytes keeps sums of sizes far from overflow. No machine has this much memory.
const maxBatchBytes = 1 << 44

// Allocate returns a contiguous batch that is like the given one in all but its memory.
func Allocate(get func(size int) (*memory.Block, error), like Batch) (*Batch, error) {
	like.Addrs = make([]uintptr, like.Len())
	total, element := 0, float64(like.DType.Size())
	for i := range like.Addrs {
		size := element
		for _, extent := range like.Shapes.At(i) {
			if extent < 0 {
				return nil, fmt.Errorf("sample %d would have the negative shape %v", i, like.Shapes.At(i))
			}
			size = math.Min(size*float64(extent), 2*maxBatchBytes)
		}
		like.Addrs[i] = uintptr(total)
		if total += int(size); total > maxBatchBytes {
			return nil, fmt.Errorf("sample %d of shape %v makes the batch too large", i, like.Shapes.At(i))
		}
	}
	block, err := get(total)
	if err != nil {
		return nil, err
	}
	for i := range like.Addrs {
		like.Addrs[i] += block.Addr
	}
	like.Blocks, like.Pending = []*memory.Block{block}, nil
	return &like, nil
}
