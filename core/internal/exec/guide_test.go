package exec

import (
	"context"
	"testing"

	"godali/core/internal/op"
	"godali/core/internal/rng"
	"godali/core/tensor"
)

func TestSeekMakesOnlyTheBatchThatIsAskedFor(t *testing.T) {
	positions := make(chan int64, 100)
	e := start(t, Config{BatchSize: 2, Threads: 2, InFlight: 4}, node(t, "cpu", func(ctx *op.Context) (*op.Batch, error) {
		positions <- ctx.Samples[0].Position
		return ctx.NewBatch(tensor.CPU, tensor.Uint8, tensor.UniformShapes(ctx.Len(), 1), "")
	}))
	if e.SeekTo(-1, nil, false) == nil || e.SeekTo(0, []rng.Key{1}, false) == nil {
		t.Error("a negative position or a spare key was taken")
	}
	if _, err := e.Lend(2); err == nil {
		t.Error("an executor without a reader became a guide")
	}
	if err := e.SeekTo(40, nil, false); err != nil {
		t.Fatal(err)
	}
	outputs, err := e.Run(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	release(outputs)
	if err := e.Close(context.Background()); err != nil {
		t.Fatal(err)
	}
	if first := <-positions; first != 40 || len(positions) > 0 {
		t.Errorf("the batch at %d was made, and %d more", first, len(positions))
	}
}
