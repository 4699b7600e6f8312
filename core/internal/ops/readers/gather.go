package readers

import (
	"context"
	"fmt"
	"sync"
	"unsafe"

	"godali/core/internal/op"
	"godali/core/tensor"
)

// gathering is a batch whose samples' types and shapes show only as they are read.
type gathering struct {
	ctx     *op.Context
	arena   *op.Arena
	indices []int
	read    func(s *sample) error
	outputs int
	// values has each sample's outputs in turn.
	values []value
}

// value is one output of one sample. Its data lies in the arena.
type value struct {
	data  []byte
	dtype tensor.DType
	shape []int
	// room saves the usual shape an allocation.
	room [4]int
}

func newGathering(ctx *op.Context, outputs int, indices []int, read func(s *sample) error) *gathering {
	return &gathering{ctx, ctx.NewArena(), indices, read, outputs, make([]value, ctx.Len()*outputs)}
}

func (g *gathering) at(i, output int) *value { return &g.values[i*g.outputs+output] }

func (g *gathering) bytes(i int) (total int) {
	for output := range g.outputs {
		total += len(g.at(i, output).data)
	}
	return total
}

var samples = sync.Pool{New: func() any { return new(sample) }}

func (g *gathering) readRange(wanted context.Context, from, to int) {
	s := samples.Get().(*sample)
	s.wanted, s.batch = wanted, g
	for s.place = from; s.place < to; s.place++ {
		s.index = g.indices[s.place]
		if err := g.read(s); err != nil {
			g.ctx.Fail(s.place, err)
		}
	}
	s.wanted, s.batch = nil, nil
	samples.Put(s)
}

// finish returns the outputs, once every sample is read.
func (g *gathering) finish(name func(index int) string) (outputs []*op.Batch, err error) {
	outputs = make([]*op.Batch, g.outputs)
	for output := range outputs {
		if g.ctx.Failed() {
			return nil, op.ErrSamples
		}
		usual := g.usualKind(output)
		for i := range g.ctx.Len() {
			if v := g.at(i, output); !v.isLike(usual) {
				g.ctx.Fail(i, fmt.Errorf("%s gives %v of shape %v, but other samples of its batch give %v of %d dimensions",
					name(g.indices[i]), v.dtype, v.shape, usual.dtype, len(usual.shape)))
			}
		}
		if g.ctx.Failed() {
			return nil, op.ErrSamples
		}
		if outputs[output], err = g.collect(output, usual); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

func (v *value) isLike(other *value) bool {
	return v.dtype == other.dtype && len(v.shape) == len(other.shape)
}

// usualKind returns a value of the type and rank that most samples have, so that the odd file gets
// the blame wherever it stands in the batch.
func (g *gathering) usualKind(output int) *value {
	usual, lead := &value{shape: []int{0}}, 0
	for i := range g.ctx.Len() {
		switch v := g.at(i, output); {
		case lead == 0:
			usual, lead = v, 1
		case v.isLike(usual):
			lead++
		default:
			lead--
		}
	}
	return usual
}

func (g *gathering) collect(output int, kind *value) (*op.Batch, error) {
	count, total := g.ctx.Len(), 0
	shapes := tensor.NewShapes(count, len(kind.shape))
	for i := range count {
		copy(shapes.At(i), g.at(i, output).shape)
		total += len(g.at(i, output).data)
	}
	// Labels and the like are copied together, or they would hold on to, and upload, the whole arena.
	const smallSampleBytes = 1 << 10
	if total <= count*smallSampleBytes {
		batch, err := g.ctx.NewBatch(tensor.CPU, kind.dtype, shapes, "")
		for i := 0; err == nil && i < count; i++ {
			copy(batch.Bytes(i), g.at(i, output).data)
		}
		return batch, err
	}
	batch := &op.Batch{DType: kind.dtype, Shapes: shapes, Addrs: make([]uintptr, count), Blocks: g.arena.Blocks()}
	for i := range count {
		if batch.Addrs[i] = batch.Blocks[0].Addr; len(g.at(i, output).data) > 0 {
			batch.Addrs[i] = addressOf(g.at(i, output).data)
		}
	}
	return batch, nil
}

func addressOf(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }
