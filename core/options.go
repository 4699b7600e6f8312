package core

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
)

// Options configures a pipeline. Only BatchSize must be set.
type Options struct {
	// BatchSize is the samples in a batch; fed batches may be smaller.
	BatchSize int
	// Threads bounds the threads that work at once. Zero follows the CPU quota.
	Threads int
	// DeviceID selects a GPU, which must exist. If it is nil, a graph that asks for a GPU gets the
	// calling thread's current one, or runs on the CPU with a warning if there is none.
	DeviceID *int
	// Seed fixes all random numbers. If it is nil, each pipeline gets another.
	Seed *int64
	// PrefetchDepth says how far to work ahead. With 1, a batch is computed when it is asked for. Zero means 2.
	PrefetchDepth int
	// NoFuse turns the graph passes off, which changes no result.
	NoFuse bool
	// MemoryLimit caps the bytes of GPU memory, or of host memory in a pipeline without a GPU,
	// including the batches that the caller holds. Zero means no cap.
	MemoryLimit int
	// Preserve lists nodes that are part of the pipeline even if no output needs them.
	Preserve []*Node
	// OnError says what becomes of a batch with a bad sample.
	OnError ErrorPolicy
	// MaxErrors is the most bad samples that Skip and Substitute pass over. After that, a batch with
	// a new one gives an error. If it is nil, there is no limit.
	MaxErrors *int
	// Guide is a pipeline with one reader and the same batch size. This pipeline's samples have that
	// reader's order and identity, and if it uses the reader's node, the dataset is not listed again.
	// The guide's Close waits for this pipeline's.
	Guide *Pipeline
}

func (o *Options) check() error {
	for _, bound := range []struct {
		name             string
		value, low, high int
	}{
		{"batch_size", o.BatchSize, 1, 1 << 24},
		{"num_threads", o.Threads, 0, 1 << 12},
		{"prefetch_queue_depth", o.PrefetchDepth, 0, 1 << 10},
		{"memory_limit", o.MemoryLimit, 0, 1 << 62},
	} {
		if bound.value < bound.low || bound.value > bound.high {
			return fmt.Errorf("%s must be from 1 to %d, not %d", bound.name, bound.high, bound.value)
		}
	}
	switch {
	case o.OnError < Raise || o.OnError > Substitute:
		return fmt.Errorf("on_error is %d, which is no policy", o.OnError)
	case o.MaxErrors != nil && o.OnError == Raise:
		return errors.New(`max_errors needs on_error "skip" or "substitute"`)
	case o.MaxErrors != nil && *o.MaxErrors < 0:
		return fmt.Errorf("max_errors must not be negative, but is %d", *o.MaxErrors)
	}
	return nil
}

func (o *Options) maxErrors() int {
	if o.MaxErrors == nil {
		return -1
	}
	return *o.MaxErrors
}

// threads relies on GOMAXPROCS, which follows the affinity mask and the container's CPU quota. With a
// GPU it leaves processors to the consumer and to batches that wake, whose delays would idle the GPU.
func (o *Options) threads(hasGPU bool) int {
	processors := runtime.GOMAXPROCS(0)
	if hasGPU {
		processors -= processors / 8
	}
	return cmp.Or(o.Threads, processors)
}

// inFlight returns the most batches under way, and how many of them may always compute on a GPU.
// Small batches need company to fill the threads or the GPU.
func (o *Options) inFlight(hasGPU bool) (batches, onGPU int) {
	const smallBatches = 15
	depth := cmp.Or(o.PrefetchDepth, 2)
	switch {
	case depth == 1 && hasGPU:
		return 2, 1
	case depth == 1:
		return 1, 0
	case hasGPU:
		return max(2*depth, smallBatches), depth + 1
	}
	return max(depth+1, min(2*o.threads(false)/o.BatchSize, smallBatches)), 0
}
