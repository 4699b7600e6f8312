package op

import (
	"sync"

	"godali/core/internal/memory"
	"godali/core/tensor"
)

// Arena hands out host memory for samples whose sizes show only one by one, as a reader's do.
type Arena struct {
	ctx    *Context
	mu     sync.Mutex
	blocks []*memory.Block
	used   int
}

// NewArena returns an empty arena.
func (c *Context) NewArena() *Arena { return &Arena{ctx: c} }

// Take returns size bytes, aligned to 64. It may be called within Parallel.
func (a *Arena) Take(size int) (uintptr, error) {
	const bytesPerSample, largestBlock = 64 << 10, 8 << 20
	size = max(size+63, 64) &^ 63
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.blocks) == 0 || a.used+size > a.blocks[len(a.blocks)-1].Size {
		// Blocks of one size are reused best; several large samples share one so that little is left over.
		blockSize := min(max(a.ctx.Len(), 16)*bytesPerSample, largestBlock)
		for blockSize < size*min(4, a.ctx.Len()) && blockSize < 256<<20 {
			blockSize *= 2
		}
		block, err := a.ctx.Block(tensor.CPU, max(blockSize, size))
		if err != nil {
			return 0, err
		}
		a.blocks, a.used = append(a.blocks, block), 0
	}
	a.used += size
	return a.blocks[len(a.blocks)-1].Addr + uintptr(a.used-size), nil
}

// Blocks is the value for Batch.Blocks, once all samples are taken.
func (a *Arena) Blocks() []*memory.Block { return a.blocks }
