package exec

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang/mock/gomock"

	"godali/core/internal/graph"
	"godali/core/internal/memory"
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
	"godali/internal/device/emulator"
	"godali/internal/device/mock"
)

type operator func(ctx *op.Context) (*op.Batch, error)

func (f operator) Run(ctx *op.Context) ([]*op.Batch, error) {
	batch, err := f(ctx)
	return []*op.Batch{batch}, err
}

var operatorCount atomic.Int32

// node makes a node, of an operator of its own, with at most one input.
func node(t *testing.T, on string, run operator, inputs ...graph.Edge) graph.Edge {
	name := fmt.Sprint("test", operatorCount.Add(1))
	op.Register(op.Schema{Name: name, Inputs: []op.Input{{Name: "input", Optional: true}}, Outputs: []string{"output"},
		New: func(op.Args) (op.Operator, error) { return run, nil }})
	made, err := graph.NewNode(graph.Call{Operator: name, Device: on, Inputs: inputs})
	if err != nil {
		t.Fatal(err)
	}
	return graph.Edge{Node: made, Device: made.Device}
}

func onCPU(edge graph.Edge) graph.Edge {
	edge.Device = tensor.CPU
	return edge
}

func start(t *testing.T, config Config, outputs ...graph.Edge) *Executor {
	nodes, err := graph.New(outputs, nil)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := nodes.Compile(graph.Options{BatchSize: config.BatchSize, CPUOnly: config.GPU == nil})
	if err != nil {
		t.Fatal(err)
	}
	e := New(plan, config)
	t.Cleanup(func() { _ = e.Close(context.Background()) })
	return e
}

// positions gives each sample its position, as the first of `length` int64.
func positions(length int) operator {
	return func(ctx *op.Context) (*op.Batch, error) {
		batch, err := ctx.NewBatch(tensor.CPU, tensor.Int64, tensor.UniformShapes(ctx.Len(), length), "")
		if err != nil {
			return nil, err
		}
		ctx.Parallel(ctx.Len(), 1, func(i, _ int) { device.Slice[int64](batch.Addrs[i], 1)[0] = ctx.Samples[i].Position })
		return batch, nil
	}
}

// double doubles each sample's first element with a kernel.
func double(ctx *op.Context) (*op.Batch, error) {
	input, queue := ctx.Inputs[0], ctx.Queue()
	output, err := ctx.NewBatch(ctx.Device, input.DType, input.Shapes, "")
	if err != nil {
		return nil, err
	}
	host, tiles, err := queue.Stage(8 * ctx.Len())
	if err != nil {
		return nil, err
	}
	for i := range ctx.Len() {
		device.Slice[device.Tile](uintptr(host), ctx.Len())[i].Sample = uint32(i)
	}
	queue.Launch(&device.Kernel{Name: "double", Host: func(_, tiles uintptr, count int) {
		for _, tile := range device.Slice[device.Tile](tiles, count) {
			device.Slice[int64](output.Addrs[tile.Sample], 1)[0] = 2 * device.Slice[int64](input.Addrs[tile.Sample], 1)[0]
		}
	}}, 0, tiles, ctx.Len())
	return output, nil
}

func firsts(batch *op.Batch) []int64 {
	values := []int64{}
	for _, addr := range batch.Addrs {
		values = append(values, device.Slice[int64](addr, 1)[0])
	}
	return values
}

func expectNext(t *testing.T, e *Executor, want ...int64) {
	t.Helper()
	outputs, err := e.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer release(outputs)
	if got := firsts(outputs[0]); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestBatchesComeInOrderAndThreadsAreBounded(t *testing.T) {
	var working, most atomic.Int32
	uneven := func(ctx *op.Context) (*op.Batch, error) {
		ctx.Parallel(5, 1, func(int, int) {
			if now := working.Add(1); now > 3 {
				most.Store(now)
			}
			time.Sleep(time.Duration(2-ctx.Iteration%3) * time.Millisecond)
			working.Add(-1)
		})
		return positions(1)(ctx)
	}
	e := start(t, Config{BatchSize: 2, Threads: 3, InFlight: 5}, node(t, "cpu", uneven))
	for i := range int64(30) {
		expectNext(t, e, 2*i, 2*i+1)
	}
	if most.Load() != 0 {
		t.Fatalf("%d threads worked at once", most.Load())
	}
}

func TestSegmentsPassValuesBetweenDevicesAndCloseFreesAll(t *testing.T) {
	gpu := emulator.New()
	first := node(t, "gpu", double, node(t, "cpu", positions(1)))
	e := start(t, Config{GPU: gpu, BatchSize: 2, Threads: 2, InFlight: 3},
		node(t, "gpu", double, node(t, "cpu", double, onCPU(first))))
	for i := range int64(20) {
		expectNext(t, e, 16*i, 16*i+8)
	}
	if plan := e.plan.Explain(); !strings.Contains(plan, "segment 2") {
		t.Fatalf("the plan has one segment:\n%s", plan)
	}
	kept, err := e.Run(t.Context())
	if err != nil || e.Close(t.Context()) != nil {
		t.Fatal(err)
	}
	if got := firsts(kept[0]); gpu.Live() != 1 || !slices.Equal(got, []int64{320, 328}) {
		t.Fatalf("after Close, %d things are live and the kept batch is %v", gpu.Live(), got)
	}
	if release(kept); gpu.Live() != 0 {
		t.Fatalf("%d things are live at the end", gpu.Live())
	}
	if _, err := e.Run(t.Context()); err != ErrClosed {
		t.Fatalf("Run after Close: %v", err)
	}
}

func TestARunTakesAnySubsetAndSamplesKeepTheirIdentity(t *testing.T) {
	e := start(t, Config{GPU: emulator.New(), BatchSize: 4, Threads: 1, InFlight: 1},
		node(t, "gpu", double, node(t, "cpu", positions(1))))
	job := &job{Executor: e, course: e.course, iteration: 5}
	job.admitted = make(chan struct{})
	job.letIn()
	if err := job.lineUp(); err != nil {
		t.Fatal(err)
	}
	all := job.samples()
	e.threads.acquire(0)
	for _, c := range []struct {
		samples []op.Sample
		want    []int64
	}{{nil, nil}, {[]op.Sample{all[1], all[3]}, []int64{42, 46}}} {
		outputs, err := job.attempt(c.samples)
		if err != nil || !slices.Equal(firsts(outputs[0]), c.want) {
			t.Fatalf("%v gives %v, %v", c.samples, outputs, err)
		}
		release(outputs)
	}
}

func TestFailuresAndPanicsSpoilOnlyTheirBatch(t *testing.T) {
	faulty := func(ctx *op.Context) (*op.Batch, error) {
		ctx.Parallel(ctx.Len(), 1, func(i, _ int) {
			switch ctx.Iteration {
			case 0:
				ctx.Fail(i, fmt.Errorf("cause %d", i))
			case 2:
				panic("a bug")
			}
		})
		return positions(1)(ctx)
	}
	e := start(t, Config{BatchSize: 2, Threads: 2, InFlight: 3}, node(t, "cpu", faulty))
	for i, want := range []string{"sample 0: cause 0\ntest", "internal error in godali: a bug"} {
		if _, err := e.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
		expectNext(t, e, int64(4*i+2), int64(4*i+3))
	}
}

func TestWhatTheGPUFindsRunsTheBatchAgain(t *testing.T) {
	doubting := func(ctx *op.Context) (*op.Batch, error) {
		if ctx.Retried(1) && !ctx.Retried(0) {
			ctx.CountFallbacks(1)
			return double(ctx)
		}
		return ctx.Inputs[0], ctx.Inspect(ctx.Inputs[0].Addrs[1], 8, func(copied uintptr) {
			if device.Slice[int64](copied, 1)[0] == 3 {
				ctx.Retry(1)
			}
		})
	}
	e := start(t, Config{GPU: emulator.New(), BatchSize: 2, Threads: 2, InFlight: 3},
		node(t, "gpu", doubting, node(t, "cpu", positions(1))))
	expectNext(t, e, 0, 1)
	expectNext(t, e, 4, 6)
	expectNext(t, e, 4, 5)
	if stats := e.Stats(); stats.Retries != 1 || stats.Fallbacks != 1 || stats.Samples != 6 {
		t.Fatalf("%+v", stats)
	}
}

func TestAMemoryLimitSlowsThePipelineOrFailsClearly(t *testing.T) {
	const batchBytes = 8 << 20
	output := node(t, "gpu", double, node(t, "cpu", positions(batchBytes/8)))
	for _, limit := range []int{2*batchBytes + 2<<20, 5 * batchBytes} {
		e := start(t, Config{GPU: emulator.New(), BatchSize: 1, Threads: 2, InFlight: 6, MemoryLimit: limit}, output)
		for i := range int64(20) {
			expectNext(t, e, 2*i)
		}
		if peak := e.pool.Usage(memory.Device).Peak; peak > limit {
			t.Fatalf("used %d bytes with a limit of %d", peak, limit)
		}
	}
	e := start(t, Config{GPU: emulator.New(), BatchSize: 1, Threads: 2, InFlight: 3, MemoryLimit: batchBytes}, output)
	if _, err := e.Run(t.Context()); !errors.Is(err, device.ErrOutOfMemory) || !strings.Contains(err.Error(), "memory_limit") {
		t.Fatal(err)
	}
}

func TestAnInterruptedRunLosesNoBatch(t *testing.T) {
	proceed := make(chan struct{})
	stuck := func(ctx *op.Context) (*op.Batch, error) {
		<-proceed
		return positions(1)(ctx)
	}
	e := start(t, Config{BatchSize: 1, Threads: 1, InFlight: 2}, node(t, "cpu", stuck))
	soon, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := e.Run(soon); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	close(proceed)
	expectNext(t, e, 0)
}

// recordingGPU is a mock that passes everything but Submit on to the emulator.
func recordingGPU(t *testing.T) (*mock.MockDevice, *emulator.GPU) {
	gpu, real := mock.NewMockDevice(gomock.NewController(t)), emulator.New()
	expect, some := gpu.EXPECT(), gomock.Any()
	expect.Alloc(some).DoAndReturn(real.Alloc).AnyTimes()
	expect.AllocPinned(some).DoAndReturn(real.AllocPinned).AnyTimes()
	expect.Free(some).DoAndReturn(real.Free).AnyTimes()
	expect.FreePinned(some).DoAndReturn(real.FreePinned).AnyTimes()
	expect.NewStream().DoAndReturn(real.NewStream).AnyTimes()
	expect.DestroyStream(some).DoAndReturn(real.DestroyStream).AnyTimes()
	expect.NewEvent().DoAndReturn(real.NewEvent).AnyTimes()
	expect.DestroyEvent(some).DoAndReturn(real.DestroyEvent).AnyTimes()
	expect.Reached(some).Return(false, nil).AnyTimes()
	expect.Await(some).DoAndReturn(real.Await).AnyTimes()
	expect.Elapsed(some, some).DoAndReturn(real.Elapsed).AnyTimes()
	return gpu, real
}

func TestABufferIsReusedOnlyAfterTheConsumersStream(t *testing.T) {
	const consumer = device.Stream(7777)
	gpu, real := recordingGPU(t)
	var recorded device.Event
	var last []device.Command
	gpu.EXPECT().Submit(gomock.Any(), gomock.Any()).AnyTimes().DoAndReturn(func(stream device.Stream, commands []device.Command) error {
		if last = commands; stream == consumer {
			recorded = commands[0].Event
		}
		return real.Submit(stream, commands)
	})
	e := start(t, Config{GPU: gpu, BatchSize: 1, Threads: 1, InFlight: 1}, node(t, "gpu", double, node(t, "cpu", positions(1))))
	outputs, err := e.Run(t.Context())
	if err != nil || outputs[0].Blocks[0].UsedOn(consumer) != nil {
		t.Fatal(err)
	}
	release(outputs)
	expectNext(t, e, 2)
	wait := slices.Index(last, device.Command{Action: device.Wait, Event: recorded})
	if wait < 0 || wait > slices.IndexFunc(last, func(c device.Command) bool { return c.Action == device.Launch }) {
		t.Fatalf("the kernel does not wait for event %d: %+v", recorded, last)
	}
}

func TestADriverErrorFailsTheBatchAfterTheGPUHasStopped(t *testing.T) {
	gpu, real := recordingGPU(t)
	broken := errors.New("launch failed")
	gomock.InOrder(
		gpu.EXPECT().Submit(gomock.Any(), gomock.Any()).Return(broken),
		gpu.EXPECT().Synchronize(),
		gpu.EXPECT().Submit(gomock.Any(), gomock.Any()).DoAndReturn(real.Submit),
	)
	e := start(t, Config{GPU: gpu, BatchSize: 1, Threads: 1, InFlight: 1}, node(t, "gpu", double, node(t, "cpu", positions(1))))
	if _, err := e.Run(t.Context()); !errors.Is(err, broken) {
		t.Fatal(err)
	}
	expectNext(t, e, 2)
}

func TestTheTraceHasEveryStageOfABatch(t *testing.T) {
	source := node(t, "cpu", positions(1))
	e := start(t, Config{GPU: emulator.New(), BatchSize: 1, Threads: 1, InFlight: 2}, node(t, "gpu", double, source))
	for i := range int64(timeKernelsEvery) {
		expectNext(t, e, 2*i)
	}
	var text bytes.Buffer
	var trace struct{ TraceEvents []traceEvent }
	if err := errors.Join(e.WriteTrace(&text), json.Unmarshal(text.Bytes(), &trace)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{source.Node.Schema.Name, uploadLabel, computeLabel, "double", "wait for a batch"} {
		if !slices.ContainsFunc(trace.TraceEvents, func(e traceEvent) bool { return e.Name == name && e.Duration >= 0 }) {
			t.Errorf("the trace has no %q", name)
		}
	}
}
