package exec

import (
	"cmp"
	"errors"
	"slices"

	"godali/core/internal/memory"
	"godali/internal/device"
)

// block returns memory that the run holds until it ends. For GPU memory, waits is the list of
// commands that first writes it.
func (r *run) block(kind memory.Kind, size int, waits *[]device.Command) (*memory.Block, error) {
	if kind == memory.Device && waits == &r.commands {
		r.awaitAdmission()
		if block := r.takeReturned(size); block != nil {
			return block, nil
		}
	}
	block, err := r.pool.Get(kind, size)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		// Running short is never one sample's fault, whatever the operator makes of it.
		r.aborted = cmp.Or(r.aborted, err)
		return nil, err
	}
	r.blocks = append(r.blocks, block)
	if kind != memory.Device {
		return block, awaitAndDestroy(r.GPU, block.TakeReaders())
	}
	for _, event := range block.TakeReaders() {
		r.readers = append(r.readers, event)
		*waits = append(*waits, device.Command{Action: device.Wait, Event: event})
	}
	return block, nil
}

func (q gpuQueue) Borrow(size int, use func(addr uintptr) error) error {
	if q.step.Branch != nil {
		return keepBorrowed(q, size, use)
	}
	// A block of the output's size can become the output.
	if output := int(q.footprint.output.Load()); size >= output/4 {
		size = max(size, output)
	}
	block, err := q.block(memory.Device, size, &q.commands)
	if err != nil {
		return err
	}
	defer func() { q.returned = append(q.returned, block) }()
	return use(block.Addr)
}

func (q hostQueue) Borrow(size int, use func(addr uintptr) error) error {
	return keepBorrowed(q, size, use)
}

func keepBorrowed(q device.Queue, size int, use func(addr uintptr) error) error {
	addr, err := q.Scratch(size)
	if err != nil {
		return err
	}
	return use(addr)
}

// takeReturned finds borrowed memory for later commands, which the stream runs after its users.
func (r *run) takeReturned(size int) *memory.Block {
	i := slices.IndexFunc(r.returned, func(b *memory.Block) bool { return b.Suits(size) })
	if i < 0 {
		return nil
	}
	block := r.returned[i]
	r.returned = slices.Delete(r.returned, i, i+1)
	return block
}

func (r *run) finish() {
	// A run that stopped early has not waited for these on its stream.
	_ = awaitAndDestroy(r.GPU, r.readers)
	for _, block := range r.blocks {
		block.Release()
	}
	if r.settles {
		r.pool.Settle()
	}
}

func awaitAndDestroy(gpu device.Device, events []device.Event) (err error) {
	for _, event := range events {
		err = errors.Join(err, gpu.Await(event), gpu.DestroyEvent(event))
	}
	return err
}
