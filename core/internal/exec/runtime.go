package exec

import (
	"unsafe"

	"godali/core/internal/dataset/sampling"
	"godali/core/internal/graph"
	"godali/core/internal/memory"
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
)

// stepRuntime is the op.Runtime of one step in one run.
type stepRuntime struct {
	*run
	step    *graph.Step
	samples []op.Sample
	source  func(i int) string
	indices []int // of a reader's samples
}

func hostKind(step *graph.Step) memory.Kind {
	if step.FeedsGPU {
		return memory.Pinned
	}
	return memory.Host
}

func (s *stepRuntime) Queue() device.Queue {
	if s.step.Device == tensor.GPU {
		return gpuQueue{s}
	}
	return hostQueue{s}
}

func (s *stepRuntime) Block(on tensor.Device, size int) (*memory.Block, error) {
	switch {
	case on == tensor.GPU:
		return s.take(memory.Device, size)
	case s.step.Device == tensor.GPU:
		return s.take(memory.Pinned, size)
	}
	return s.take(hostKind(s.step), size)
}

// take returns memory for the step's commands. Under a limit nothing is set aside for later steps.
func (s *stepRuntime) take(kind memory.Kind, size int) (*memory.Block, error) {
	if s.step.Branch != nil && s.MemoryLimit == 0 {
		return s.carve(kind, size)
	}
	return s.block(kind, size, &s.commands)
}

func (s *stepRuntime) Parallel(count, grain int, work func(from, to int)) {
	// A fused step works while its consumer runs, and is charged for it.
	defer s.timeline.enter(s.timeline.enter(stage(s.step.Index)))
	s.parallel(count, grain, work)
}

func (s *stepRuntime) Upload(batch *op.Batch) (*op.Batch, error) { return s.upload(batch) }

func (s *stepRuntime) Inspect(addr uintptr, size int, check func(copied uintptr)) error {
	host, err := s.block(memory.Pinned, size, nil)
	if err != nil {
		return err
	}
	s.readbacks = append(s.readbacks, device.Command{Action: device.Copy, Dst: host.Addr, Src: addr, Size: size})
	s.checks = append(s.checks, func() { check(host.Addr) })
	return nil
}

func (s *stepRuntime) Fail(i int, cause error) {
	failure := &SampleError{Node: s.step.Node, Slot: s.samples[i].Slot, Iteration: s.iteration, Cause: cause}
	if s.source != nil {
		failure.Source = s.source(i)
	}
	if dataset, reads := s.step.Operator.(sampling.Reader); reads {
		failure.Source, failure.causeNamesSource = dataset.SampleName(s.indices[i]), true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, failure)
}

func (s *stepRuntime) Failed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.failures) > 0
}

func (s *stepRuntime) Retry(i int) {
	if s.retried == nil {
		s.retried = map[stepSlot]bool{}
	}
	s.retry = s.retry || !s.Retried(i)
	s.retried[stepSlot{s.step, s.samples[i].Slot}] = true
}

func (s *stepRuntime) Retried(i int) bool { return s.retried[stepSlot{s.step, s.samples[i].Slot}] }

func (s *stepRuntime) CountFallbacks(samples int) { s.fallbacks += samples }

// hostQueue runs each kernel at once, on the pipeline's threads.
type hostQueue struct{ *stepRuntime }

func (hostQueue) OnGPU() bool { return false }

func (q hostQueue) Scratch(size int) (uintptr, error) {
	block, err := q.take(memory.Host, size)
	if err != nil {
		return 0, err
	}
	return block.Addr, nil
}

func (q hostQueue) Stage(size int) (unsafe.Pointer, uintptr, error) {
	addr, err := q.Scratch(size)
	if err != nil {
		return nil, 0, err
	}
	clear(device.Slice[byte](addr, size))
	return device.Pointer(addr), addr, nil
}

func (q hostQueue) Launch(kernel *device.Kernel, samples, tiles uintptr, count int) {
	const chunksPerThread = 16
	q.Parallel(count, count/(q.Threads*chunksPerThread), func(from, to int) {
		kernel.Host(samples, tiles+uintptr(from)*unsafe.Sizeof(device.Tile{}), to-from)
	})
}
