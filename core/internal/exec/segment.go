package exec

import (
	"errors"
	"slices"
	"time"
	"unsafe"

	"godali/core/internal/memory"
	"godali/internal/device"
)

const (
	stagingBytes = 1 << 20
	// Timing each kernel costs a little, so only one batch in this many does it.
	timeKernelsEvery = 16
)

// segment is the GPU work that a run has queued. It goes to the stream in one piece.
type segment struct {
	// uploads brings batches, and descriptors what was staged.
	uploads, descriptors, commands, readbacks []device.Command
	checks                                    []func()
	// readers is the events of consumers that uploads and commands wait for.
	readers []device.Event
	// returned is borrowed memory that later commands may use.
	returned []*memory.Block
	staging  staging
}

// staging is pinned memory for descriptors, with its mirror on the GPU.
type staging struct {
	host, mirror *memory.Block
	sent, used   int
}

// gpuQueue adds work to the run's segment.
type gpuQueue struct{ *stepRuntime }

func (gpuQueue) OnGPU() bool { return true }

func (q gpuQueue) Scratch(size int) (uintptr, error) {
	block, err := q.take(memory.Device, size)
	if err != nil {
		return 0, err
	}
	return block.Addr, nil
}

func (q gpuQueue) Stage(size int) (unsafe.Pointer, uintptr, error) {
	size = (size + 15) &^ 15
	if q.staging.host == nil || q.staging.used+size > min(q.staging.host.Size, q.staging.mirror.Size) {
		q.sendStaged()
		host, err := q.block(memory.Pinned, max(size, stagingBytes), nil)
		if err != nil {
			return nil, 0, err
		}
		mirror, err := q.block(memory.Device, max(size, stagingBytes), &q.descriptors)
		if err != nil {
			return nil, 0, err
		}
		q.staging = staging{host: host, mirror: mirror}
	}
	offset := uintptr(q.staging.used)
	q.staging.used += size
	clear(device.Slice[byte](q.staging.host.Addr+offset, size))
	return device.Pointer(q.staging.host.Addr + offset), q.staging.mirror.Addr + offset, nil
}

func (q gpuQueue) Launch(kernel *device.Kernel, samples, tiles uintptr, count int) {
	if count > 0 {
		q.commands = append(q.commands,
			device.Command{Action: device.Launch, Kernel: kernel, Samples: samples, Tiles: tiles, Size: count})
	}
}

func (s *segment) sendStaged() {
	if st := &s.staging; st.used > st.sent {
		s.descriptors = append(s.descriptors, device.Command{Action: device.Copy,
			Dst: st.mirror.Addr + uintptr(st.sent), Src: st.host.Addr + uintptr(st.sent), Size: st.used - st.sent})
		st.sent = st.used
	}
}

// endSegment runs the queued work, and then its checks.
func (r *run) endSegment() error {
	r.sendStaged()
	if err := r.submit(slices.Concat(r.uploads, r.descriptors), slices.Concat(r.commands, r.readbacks)); err != nil {
		return err
	}
	for _, check := range r.checks {
		check()
	}
	r.uploads, r.descriptors, r.commands, r.readbacks, r.checks = nil, nil, nil, nil, nil
	if r.retry {
		return errRetry
	}
	return nil
}

// sendInputs runs the uploads alone. Descriptors may be half written.
func (r *run) sendInputs() error {
	uploads := r.uploads
	r.uploads = nil
	return r.submit(uploads, nil)
}

// submit waits for its commands without holding a thread.
func (r *run) submit(uploads, work []device.Command) error {
	if len(uploads)+len(work) == 0 {
		return nil
	}
	defer r.timeline.enter(r.timeline.enter(submitting))
	lane, err := r.lanes.take()
	if err != nil {
		return err
	}
	defer r.lanes.put(lane)
	commands, labels, err := r.timedCommands(lane, uploads, work)
	if err != nil {
		return err
	}
	submitted := time.Now()
	if err := r.GPU.Submit(lane.stream, commands); err != nil {
		// What was submitted before the failure still uses the run's memory.
		return errors.Join(err, r.GPU.Synchronize())
	}
	r.threads.release()
	defer r.threads.acquire(r.iteration)
	r.timeline.enter(waitingForGPU)
	await := device.Device.Await
	if r.onDemand() {
		await = device.AwaitEagerly
	}
	if err := await(r.GPU, lane.events[len(labels)]); err != nil {
		return err
	}
	return r.timeline.addGPUSpans(r.GPU, submitted, lane.events, labels)
}

// timedCommands puts the lane's events between the commands. Label i is what runs after event i.
func (r *run) timedCommands(lane *lane, uploads, work []device.Command) (commands []device.Command, labels []string, err error) {
	mark := func(label string) {
		event, eventErr := lane.event(r.GPU, len(labels))
		commands = append(commands, device.Command{Action: device.Record, Event: event})
		labels, err = append(labels, label), errors.Join(err, eventErr)
	}
	mark(uploadLabel)
	commands = append(commands, uploads...)
	if len(work) > 0 {
		mark(computeLabel)
	}
	for _, command := range work {
		switch {
		case command.Action == device.Wait:
			mark(consumerLabel)
			commands = append(commands, command)
			mark(computeLabel)
			continue
		case r.iteration%timeKernelsEvery != timeKernelsEvery-1:
		case command.Action == device.Launch:
			mark(command.Kernel.Name)
		default:
			mark(computeLabel)
		}
		commands = append(commands, command)
	}
	mark("")
	return commands, labels[:len(labels)-1], err
}
