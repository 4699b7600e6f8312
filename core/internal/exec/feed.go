package exec

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"godali/core/internal/graph"
	"godali/core/internal/memory"
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
)

// inlet holds the batches fed to one step, from the executor's next iteration on.
type inlet struct {
	op.Fed
	step    *graph.Step
	feeding sync.Mutex
	queue   []*op.Batch // this and last are guarded by Executor.mu
	last    *op.Batch
}

// supplyFirst is called when the next iteration is needed now.
func (in *inlet) supplyFirst() error {
	switch {
	case len(in.queue) > 0 || in.WhenStarved() == op.Block:
	case in.last != nil:
		in.queue, in.last = append(in.queue, in.last), nil
	default:
		return errors.New("no data was fed for this run")
	}
	return nil
}

func (in *inlet) consumeFirst() {
	spent := in.queue[0]
	in.queue = in.queue[1:]
	if in.WhenStarved() == op.RepeatLast {
		spent, in.last = in.last, spent
	}
	if spent != nil {
		spent.Release()
	}
}

func (in *inlet) close() {
	release(in.queue)
	if in.last != nil {
		in.last.Release()
	}
}

// Feed queues a copy of data, which needs no Blocks, for the step of a node. Data in device memory
// is read after the work that the stream holds; gpu is the device that has it.
func (e *Executor) Feed(node *graph.Node, data *op.Batch, gpu device.Device, stream device.Stream) error {
	index := slices.IndexFunc(e.inlets, func(in *inlet) bool { return in.step.Node == node })
	if index < 0 {
		return fmt.Errorf("%v: takes no data from outside", node)
	}
	e.mu.Lock()
	if e.isClosed {
		e.mu.Unlock()
		return ErrClosed
	}
	e.active.Add(1)
	e.mu.Unlock()
	defer e.active.Done()

	inlet := e.inlets[index]
	inlet.feeding.Lock()
	defer inlet.feeding.Unlock()
	copied, err := e.admit(inlet, data, gpu, stream)
	if err != nil {
		return fmt.Errorf("%v: %w", node, err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	inlet.queue = append(inlet.queue, copied)
	e.startJobs()
	select {
	case e.fed <- struct{}{}:
	default:
	}
	return nil
}

func (e *Executor) admit(inlet *inlet, data *op.Batch, gpu device.Device, stream device.Stream) (*op.Batch, error) {
	if data.Len() > e.BatchSize {
		return nil, fmt.Errorf("got %d samples, but the pipeline's batch_size is %d", data.Len(), e.BatchSize)
	}
	if err := inlet.Admit(data); err != nil {
		return nil, err
	}
	like, kind := *data, hostKind(inlet.step)
	if like.Device = tensor.CPU; data.Device == tensor.GPU && inlet.step.Device == tensor.GPU {
		like.Device, kind = tensor.GPU, memory.Device
	}
	copied, err := op.Allocate(func(size int) (*memory.Block, error) { return e.pool.Get(kind, size) }, like)
	if err != nil {
		return nil, err
	}
	if err = awaitAndDestroy(e.GPU, copied.Blocks[0].TakeReaders()); err == nil && data.Device == tensor.GPU {
		err = device.Run(gpu, stream, copyCommands(nil, copied, data))
	} else if err == nil {
		for i := range data.Len() {
			copy(copied.Bytes(i), data.Bytes(i))
		}
	}
	if err != nil {
		copied.Release()
		return nil, err
	}
	return copied, nil
}
