package geometry

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"godali/core/internal/exec"
	"godali/core/internal/graph"
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
	"godali/internal/device/emulator"
)

// painter stands where a decoder would: it leaves its images pending, and paints what is asked for.
type painter struct {
	sizes [][2]int
	// blank skips the painting, and asked, if not nil, gets the regions of each batch.
	blank bool
	asked chan []op.Region
}

var nextPainter *painter

func init() {
	op.Register(op.Schema{Name: "painter", Outputs: []string{"images"},
		New: func(op.Args) (op.Operator, error) { return nextPainter, nil }})
}

func (*painter) Defers() {}

func (p *painter) Run(ctx *op.Context) ([]*op.Batch, error) {
	shapes := tensor.NewShapes(ctx.Len(), 3)
	for i := range ctx.Len() {
		copy(shapes.At(i), []int{p.sizes[i][0], p.sizes[i][1], 3})
	}
	return []*op.Batch{{DType: tensor.Uint8, Layout: "HWC", Shapes: shapes, Device: ctx.Device, Pending: painting{p, ctx}}}, nil
}

type painting struct {
	*painter
	ctx *op.Context
}

func (p painting) Compute(regions []op.Region) (*op.Batch, error) {
	for i := len(regions); i < len(p.sizes); i++ {
		regions = append(regions, op.Region{Height: p.sizes[i][0], Width: p.sizes[i][1]})
	}
	select {
	case p.asked <- regions:
	default:
	}
	shapes := tensor.NewShapes(len(regions), 3)
	for i, region := range regions {
		copy(shapes.At(i), []int{region.Height, region.Width, 3})
	}
	images, err := p.ctx.NewBatch(p.ctx.Device, tensor.Uint8, shapes, "HWC")
	if err != nil || p.blank {
		return images, err
	}
	for i, region := range regions {
		pixels := images.Bytes(i) // the emulator's memory is the host's
		for n := range pixels {
			y, x := region.Y+n/3/region.Width, region.X*3+n%(3*region.Width)
			pixels[n] = byte((y*7919 + x) * (x*104729 + y) >> 5)
		}
	}
	return images, nil
}

type args = map[string]any

type step struct {
	operator string
	args     args
}

func startChain(tb testing.TB, source *painter, chain []step, gpu device.Device, fuse bool) *exec.Executor {
	tb.Helper()
	nextPainter = source
	var last []graph.Edge
	for _, step := range append([]step{{"painter", nil}}, chain...) {
		node, err := graph.NewNode(graph.Call{Operator: step.operator, Device: "gpu", Inputs: last, Constants: step.args})
		if err != nil {
			tb.Fatal(err)
		}
		last = []graph.Edge{{Node: node, Device: tensor.GPU}}
	}
	nodes, err := graph.New(last, nil)
	if err != nil {
		tb.Fatal(err)
	}
	plan, err := nodes.Compile(graph.Options{BatchSize: len(source.sizes), Seed: 1, CPUOnly: gpu == nil, Optimize: fuse})
	if err != nil {
		tb.Fatal(err)
	}
	executor := exec.New(plan, exec.Config{GPU: gpu, BatchSize: len(source.sizes), Threads: 2, InFlight: 1})
	tb.Cleanup(func() {
		if err := executor.Close(context.Background()); err != nil {
			tb.Error(err)
		}
	})
	return executor
}

func firstBatch(t *testing.T, executor *exec.Executor) (shapes tensor.Shapes, samples [][]byte) {
	t.Helper()
	outputs, err := executor.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer outputs[0].Release()
	for i := range outputs[0].Len() {
		samples = append(samples, slices.Clone(outputs[0].Bytes(i)))
	}
	return outputs[0].Shapes, samples
}

const normalize = "crop_mirror_normalize"

func TestFusionAndDeviceChangeNoBit(t *testing.T) {
	source := &painter{sizes: [][2]int{{61, 83}, {1, 1}, {200, 1100}, {9, 30000}, {33, 20}}}
	images := &painter{sizes: source.sizes[:3]} // resample_image takes all of these
	for n, chain := range [][]step{
		{{"resize", args{"size": 48}}, {normalize, args{"mirror": 1, "mean": []float64{1, 2, 3}, "std": 57.3}}},
		{{"resize", args{"size": 48}}, {normalize, args{"crop": []int{11, 30}, "crop_pos_x": 0.9, "dtype": tensor.Float16}}},
		{{"resize", args{"size": 48, "interp_type": op.InterpCubic}},
			{normalize, args{"crop": []int{40, 9}, "pad_output": true, "output_layout": "HWC", "dtype": tensor.BFloat16}}},
		{{"resize", args{"size": 20}}, {normalize, args{"crop": []int{9, 31}, "out_of_bounds_policy": "pad"}}},
		{{"random_resized_crop", args{"size": 30, "interp_type": op.InterpNearest}}, {normalize, args{"crop": []int{7, 7}}}},
		{{"resize", args{"size": 70, "dtype": tensor.Float32}}, {"resize", args{"size": -25}}, {normalize, args{"crop": []int{9, 9}}}},
		{{normalize, args{"crop": []int{30, 30}, "out_of_bounds_policy": "trim_to_shape", "mirror": 1}}},
	} {
		for _, source := range []*painter{source, images} {
			wantShapes, want := firstBatch(t, startChain(t, source, chain, nil, false))
			for _, gpu := range []device.Device{nil, emulator.New()} {
				for _, fuse := range []bool{false, true} {
					shapes, got := firstBatch(t, startChain(t, source, chain, gpu, fuse))
					if !reflect.DeepEqual(shapes, wantShapes) || !reflect.DeepEqual(got, want) {
						t.Errorf("chain %d differs with gpu=%v and fuse=%v", n, gpu != nil, fuse)
					}
				}
			}
		}
	}
}

func TestOnlyWhatTheWindowDependsOnIsPulled(t *testing.T) {
	crop := step{normalize, args{"crop": []int{10, 20}}}
	for _, c := range []struct {
		chain []step
		want  op.Region
	}{
		{[]step{crop}, op.Region{Y: 45, X: 90, Height: 10, Width: 20}},
		// Halving with a triangle takes two pixels for each, and one more on either side.
		{[]step{{"resize", args{"size": []int{50, 100}}}, crop}, op.Region{Y: 39, X: 79, Height: 22, Width: 42}},
	} {
		source := &painter{sizes: [][2]int{{100, 200}}, asked: make(chan []op.Region, 1)}
		firstBatch(t, startChain(t, source, c.chain, nil, true))
		if got := (<-source.asked)[0]; got != c.want {
			t.Errorf("%v pulls %+v, not %+v", c.chain, got, c.want)
		}
	}
}

// idleGPU runs no kernels, which leaves the host's share of the work.
type idleGPU struct{ *emulator.GPU }

func (g idleGPU) Submit(stream device.Stream, commands []device.Command) error {
	isLaunch := func(command device.Command) bool { return command.Action == device.Launch }
	return g.GPU.Submit(stream, slices.DeleteFunc(slices.Clone(commands), isLaunch))
}

func BenchmarkPlanningForTheGPU(b *testing.B) {
	source := &painter{sizes: slices.Repeat([][2]int{{250, 300}}, 256), blank: true}
	executor := startChain(b, source, []step{
		{"resize", args{"resize_x": 224, "resize_y": 224}},
		{normalize, args{"mean": []float64{123.7, 116.3, 103.5}, "std": []float64{58.4, 57.1, 57.4}}},
	}, idleGPU{emulator.New()}, true)
	b.ReportAllocs()
	runBatch := func() {
		outputs, err := executor.Run(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		outputs[0].Release()
	}
	runBatch() // fills the pools
	for b.Loop() {
		runBatch()
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(source.sizes)), "µs/image")
}
