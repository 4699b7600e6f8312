package exec

import (
	"math"
	"slices"

	"godali/core/internal/graph"
	"godali/core/internal/memory"
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops"
	"godali/internal/device"
)

// copyCommands appends the copies from one batch to another, joining those of adjacent samples.
func copyCommands(commands []device.Command, to, from *op.Batch) []device.Command {
	first := len(commands)
	for i, src := range from.Addrs {
		size, last := from.Size(i), len(commands)-1
		switch {
		case size == 0:
		case last >= first && commands[last].Src+uintptr(commands[last].Size) == src &&
			commands[last].Dst+uintptr(commands[last].Size) == to.Addrs[i]:
			commands[last].Size += size
		default:
			commands = append(commands, device.Command{Action: device.Copy, Dst: to.Addrs[i], Src: src, Size: size})
		}
	}
	return commands
}

func (r *run) allocateLike(batch *op.Batch, kind memory.Kind) (*op.Batch, error) {
	like := *batch
	if like.Device = tensor.CPU; kind == memory.Device {
		like.Device = tensor.GPU
	}
	return op.Allocate(func(size int) (*memory.Block, error) { return r.block(kind, size, &r.commands) }, like)
}

// pack copies a host batch into one block.
func (r *run) pack(batch *op.Batch, kind memory.Kind) (*op.Batch, error) {
	packed, err := r.allocateLike(batch, kind)
	if err != nil {
		return nil, err
	}
	r.parallel(batch.Len(), 16, func(from, to int) {
		for i := from; i < to; i++ {
			copy(packed.Bytes(i), batch.Bytes(i))
		}
	})
	return packed, nil
}

// copyOnGPU queues a copy of a GPU batch into one block.
func (r *run) copyOnGPU(batch *op.Batch, kind memory.Kind) (*op.Batch, error) {
	copied, err := r.allocateLike(batch, kind)
	if err != nil {
		return nil, err
	}
	copies := copyCommands(nil, copied, batch)
	if len(copies) <= fewCopies || slices.ContainsFunc(copies, func(c device.Command) bool { return c.Size > math.MaxInt32 }) {
		r.commands = append(r.commands, copies...)
		return copied, nil
	}
	if kind == memory.Device {
		return copied, r.gather(copies)
	}
	if batch, err = r.copyOnGPU(batch, memory.Device); err == nil {
		r.commands = copyCommands(r.commands, copied, batch)
	}
	return copied, err
}

// Each copy costs the driver as much as a launch, so more than these are made by a kernel.
const fewCopies = 4

func (r *run) gather(copies []device.Command) error {
	var copier cudaops.Copier
	for _, each := range copies {
		copier.Copy(cudaops.Dense(each.Dst, []int{each.Size}, 1), cudaops.Dense(each.Src, []int{each.Size}, 1))
	}
	return copier.Launch(gpuQueue{&stepRuntime{run: r, step: &graph.Step{}}})
}

// download ends the segment, since the host is about to read the result.
func (r *run) download(batch *op.Batch) (*op.Batch, error) {
	copied, err := r.copyOnGPU(batch, memory.Pinned)
	if err != nil {
		return nil, err
	}
	return copied, r.endSegment()
}

// upload queues one copy for each block of a host batch, and keeps the samples' alignment.
func (r *run) upload(batch *op.Batch) (*op.Batch, error) {
	if slices.ContainsFunc(batch.Blocks, func(b *memory.Block) bool { return b.Kind != memory.Pinned }) {
		var err error
		if batch, err = r.pack(batch, memory.Pinned); err != nil {
			return nil, err
		}
	}
	const alignment = 256
	type extent struct{ from, to, offset uintptr }
	extents, blockOf := make([]extent, len(batch.Blocks)), make([]int, batch.Len())
	for i, addr := range batch.Addrs {
		size := uintptr(batch.Size(i))
		if blockOf[i] = -1; size == 0 {
			continue
		}
		blockOf[i] = slices.IndexFunc(batch.Blocks, func(b *memory.Block) bool { return b.Contains(addr) })
		used := &extents[blockOf[i]]
		if used.to == 0 || addr < used.from {
			used.from = addr &^ (alignment - 1)
		}
		// Kernels load whole, aligned 16 bytes.
		used.to = max(used.to, (addr+size+15)&^15)
	}
	var total uintptr
	for i, used := range extents {
		extents[i].offset = total
		total += (used.to - used.from + alignment - 1) &^ (alignment - 1)
	}
	block, err := r.block(memory.Device, int(total), &r.uploads)
	if err != nil {
		return nil, err
	}
	for _, used := range extents {
		if used.to > used.from {
			r.uploads = append(r.uploads, device.Command{Action: device.Copy,
				Dst: block.Addr + used.offset, Src: used.from, Size: int(used.to - used.from)})
		}
	}
	uploaded := *batch
	uploaded.Device, uploaded.Blocks, uploaded.Addrs = tensor.GPU, []*memory.Block{block}, make([]uintptr, batch.Len())
	next := block.Addr // where an empty sample goes, so that a contiguous batch stays so
	for i, addr := range batch.Addrs {
		if blockOf[i] >= 0 {
			next = block.Addr + extents[blockOf[i]].offset + addr - extents[blockOf[i]].from
		}
		uploaded.Addrs[i] = next
		next += uintptr(batch.Size(i))
	}
	return &uploaded, nil
}
