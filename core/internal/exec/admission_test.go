package exec

import (
	"sync/atomic"
	"testing"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device/emulator"
)

func TestLargeBatchesAreReadAheadButComputeInTurn(t *testing.T) {
	var read, computed atomic.Int64
	reading := func(ctx *op.Context) (*op.Batch, error) {
		defer read.Add(1)
		return positions(1)(ctx)
	}
	large := func(ctx *op.Context) (*op.Batch, error) {
		if _, err := ctx.Block(tensor.GPU, budget); err != nil {
			return nil, err
		}
		computed.Add(1)
		return double(ctx)
	}
	e := start(t, Config{GPU: emulator.New(), BatchSize: 1, Threads: 2, InFlight: 15, OnGPU: 2},
		node(t, "gpu", large, node(t, "cpu", reading)))
	for taken := range int64(20) {
		expectNext(t, e, 2*taken)
		if read.Load() > taken+2+readAhead || computed.Load() > taken+2 {
			t.Fatalf("after %d batches, %d are read and %d computed", taken+1, read.Load(), computed.Load())
		}
	}
	if got := e.Stats().InFlight; got != 2+readAhead {
		t.Fatalf("%d batches are in flight", got)
	}
	if err := e.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestBorrowedMemoryBecomesTheOutput(t *testing.T) {
	const outputBytes = 1 << 20
	var borrowed uintptr
	borrowing := func(ctx *op.Context) (*op.Batch, error) {
		if err := ctx.Queue().Borrow(outputBytes/3, func(addr uintptr) error { borrowed = addr; return nil }); err != nil {
			return nil, err
		}
		return double(ctx)
	}
	e := start(t, Config{GPU: emulator.New(), BatchSize: 1, Threads: 1, InFlight: 1},
		node(t, "gpu", borrowing, node(t, "cpu", positions(outputBytes/8))))
	expectNext(t, e, 0)
	outputs, err := e.Run(t.Context())
	if err != nil || outputs[0].Addrs[0] != borrowed || firsts(outputs[0])[0] != 2 {
		t.Fatalf("got %+v, %v; borrowed %d", outputs, err, borrowed)
	}
	release(outputs)
}
