package cudaops

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"godali/core/tensor"
	"godali/internal/device"
)

// resizeCase is an image and a way to resize it.
type resizeCase struct {
	format ResampleFormat
	sample Resampling
	pixels []byte
}

func randomElements(random *rand.Rand, dtype tensor.DType, count int) []byte {
	elements := make([]byte, count*dtype.Size())
	for i := range elements {
		elements[i] = byte(random.Uint32())
	}
	if dtype == tensor.Float32 {
		for i := range count {
			binary.LittleEndian.PutUint32(elements[4*i:], math.Float32bits(float32(100*random.NormFloat64())))
		}
	}
	return elements
}

func randomResizeCase(random *rand.Rand, source tensor.DType) resizeCase {
	c := resizeCase{format: ResampleFormat{Source: source, Result: source}}
	if random.IntN(4) == 0 {
		c.format.Result = tensor.Float32
	}
	c.sample = Resampling{Frames: 1, Channels: []int{1, 2, 3, 3, 3, 4, 5}[random.IntN(7)]}
	extentUpTo := func(most float64) int { return int(math.Pow(most, math.Sqrt(random.Float64()))) }
	c.sample.Axes[Height] = randomAxis(random, extentUpTo(60), extentUpTo(60), false)
	c.sample.Axes[Width] = randomAxis(random, extentUpTo(2000), extentUpTo(700), true)
	c.sample.BreakTiesAsDALI(c.format)
	c.pixels = randomElements(random, source, c.sample.Axes[Height].extent*c.sample.Axes[Width].extent*c.sample.Channels)
	return c
}

func randomAxis(random *rand.Rand, extent, size int, innermost bool) Axis {
	start, end := float32(0), float32(extent)
	if random.IntN(2) == 0 { // often flipped, or partly outside
		start, end = end*(1.4*random.Float32()-0.2), end*(1.4*random.Float32()-0.2)
	}
	return NewAxis(extent, size, start, end, Filter(random.IntN(int(Gaussian)+1)), random.IntN(4) > 0, innermost)
}

func (c resizeCase) run(t *testing.T) []byte {
	t.Helper()
	queue := newGuardedQueue(t)
	defer queue.free()
	dtype, channels := c.format.Result, c.sample.Channels
	if c.format.Finish != nil {
		dtype, channels = c.format.Finish.Target, len(c.sample.Normalize)
	}
	size := c.sample.Axes[Height].Window.Count * c.sample.Axes[Width].Window.Count * channels * dtype.Size()
	c.sample.Source, c.sample.Target = queue.holding(c.pixels), queue.buffer(size, 1)
	if err := Resample(queue, c.format, []Resampling{c.sample}); err != nil {
		t.Fatal(err)
	}
	return slices.Clone(device.Slice[byte](c.sample.Target, size))
}

func cutOut(image []byte, width, pixelBytes int, rows, columns Span) (part []byte) {
	for row := rows.Start; row < rows.Start+rows.Count; row++ {
		part = append(part, image[(row*width+columns.Start)*pixelBytes:][:columns.Count*pixelBytes]...)
	}
	return part
}

// narrowed asks for a random window, and keeps no more of the source than Reads asks for.
func (c resizeCase) narrowed(random *rand.Rand) resizeCase {
	rows, columns := &c.sample.Axes[Height], &c.sample.Axes[Width]
	for _, axis := range []*Axis{rows, columns} {
		start := random.IntN(axis.size/3 + 1)
		axis.Window = Span{start, axis.size - start - random.IntN((axis.size-start+2)/3)}
		axis.Held = axis.Reads()
	}
	c.pixels = cutOut(c.pixels, columns.extent, c.sample.Channels*c.format.Source.Size(), rows.Held, columns.Held)
	return c
}

func TestResampledWindowIsPartOfTheWholeInEveryInstructionSet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 600 {
		c := randomResizeCase(random, append(ResampleTypes, tensor.Uint8, tensor.Uint8)[n%6])
		whole, part := c.run(t), c.narrowed(random)
		want := cutOut(whole, c.sample.Axes[Width].size, c.sample.Channels*c.format.Result.Size(),
			part.sample.Axes[Height].Window, part.sample.Axes[Width].Window)
		withEachInstructionSet(func(set int) {
			if !bytes.Equal(part.run(t), want) {
				t.Fatalf("case %d differs in instruction set %d: %+v %+v", n, set, part.format, part.sample)
			}
		})
	}
}

// normalized applies Normalize to an image that has the case's window for its size.
func normalized(t *testing.T, c resizeCase, image []byte) []byte {
	queue := newGuardedQueue(t)
	defer queue.free()
	height, width := c.sample.Axes[Height].Window.Count, c.sample.Axes[Width].Window.Count
	in, out := c.sample.Channels, len(c.sample.Normalize)
	dims := []CopiedDim{
		{Extent: height, Stride: width * in, Window: Span{0, height}},
		{Extent: width, Stride: in, Window: Span{0, width}, Reversed: c.sample.Axes[Width].Reversed},
		{Extent: in, Stride: 1, Window: Span{0, out}},
	}
	format := NormalizeFormat{Source: c.format.Result, Target: c.format.Finish.Target, Rank: 3, ChannelDim: 2}
	if c.format.Finish.Planar {
		dims, format.ChannelDim = []CopiedDim{dims[2], dims[0], dims[1]}, 0
	}
	size := height * width * out * format.Target.Size()
	sample := Normalization{Source: queue.holding(image), Target: queue.buffer(size, 1), Channels: c.sample.Normalize}
	copy(sample.Dims[:], dims)
	if err := Normalize(queue, format, []Normalization{sample}); err != nil {
		t.Fatal(err)
	}
	return slices.Clone(device.Slice[byte](sample.Target, size))
}

func TestFinishEqualsNormalizeInEveryInstructionSet(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for done := 0; done < 400; {
		c := randomResizeCase(random, tensor.Uint8).narrowed(random)
		fused := c
		fused.format.Finish = &Finish{NormalizeTargets[random.IntN(len(NormalizeTargets))], random.IntN(2) == 0}
		fused.sample.Axes[Width].Reversed = random.IntN(2) == 0
		for range c.sample.Channels + random.IntN(2) {
			scale := []float32{1, random.Float32(), 1e-7, 1e3}[random.IntN(4)]
			fused.sample.Normalize = append(fused.sample.Normalize, Channel{float32(random.IntN(256)) / 2, scale, 7})
		}
		if !fused.sample.CanFinish(fused.format, len(fused.sample.Normalize)) {
			continue
		}
		done++
		resized := c.run(t)
		want := normalized(t, fused, resized)
		withEachInstructionSet(func(set int) {
			if !bytes.Equal(fused.run(t), want) || !bytes.Equal(normalized(t, fused, resized), want) {
				t.Fatalf("instruction set %d differs: %+v %+v", set, fused.format.Finish, fused.sample)
			}
		})
	}
}

// triangleWeights is the textbook antialiased linear filter, for one index of the result.
func triangleWeights(extent, size, index int) []float64 {
	scale := float64(extent) / float64(size)
	centre, radius, total := (float64(index)+0.5)*scale-0.5, max(scale, 1), 0.0
	weights := make([]float64, extent)
	for at := math.Floor(centre - radius); at <= centre+radius; at++ {
		weight := max(0, 1-math.Abs(at-centre)/radius)
		weights[min(max(int(at), 0), extent-1)] += weight
		total += weight
	}
	for i := range weights {
		weights[i] /= total
	}
	return weights
}

func TestLinearResampleMatchesTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, sizes := range [][4]int{{20, 30, 9, 41}, {1, 1, 5, 5}, {7, 900, 16, 12}, {5, 1500, 3, 2}, {40, 3, 2, 300}} {
		height, width, rows, columns := sizes[0], sizes[1], sizes[2], sizes[3]
		c := resizeCase{format: ResampleFormat{Source: tensor.Uint8, Result: tensor.Float32},
			sample: linearResampling(height, width, rows, columns), pixels: randomElements(random, tensor.Uint8, height*width*3)}
		got := c.run(t)
		for i := range rows * columns * 3 {
			want, across := 0.0, triangleWeights(width, columns, i/3%columns)
			for y, down := range triangleWeights(height, rows, i/3/columns) {
				for x := range across {
					want += down * across[x] * float64(c.pixels[(y*width+x)*3+i%3])
				}
			}
			if value := math.Float32frombits(binary.LittleEndian.Uint32(got[4*i:])); !(math.Abs(float64(value)-want) < 0.01) {
				t.Fatalf("%v: element %d is %v, not %v", sizes, i, value, want)
			}
		}
	}
}

func linearResampling(height, width, rows, columns int) Resampling {
	return Resampling{Frames: 1, Channels: 3, Axes: [3]Axis{
		Height: NewAxis(height, rows, 0, float32(height), Linear, true, false),
		Width:  NewAxis(width, columns, 0, float32(width), Linear, true, true),
	}}
}

// reusedQueue hands out the same memory after each rewind, as a warm pool does.
type reusedQueue struct {
	*guardedQueue
	start, next uintptr
	skip        bool
}

func (q *reusedQueue) Scratch(size int) (uintptr, error) {
	addr := q.next
	q.next += uintptr(size+255) &^ 255
	return addr, nil
}

func (q *reusedQueue) Stage(size int) (unsafe.Pointer, uintptr, error) {
	addr, err := q.Scratch(size)
	clear(device.Slice[byte](addr, size))
	return device.Pointer(addr), addr, err
}

func (q *reusedQueue) Launch(kernel *device.Kernel, samples, tiles uintptr, count int) {
	if !q.skip {
		kernel.Host(samples, tiles, count)
	}
}

// BenchmarkResample makes normalised 224 by 224 images, channels first, on one core.
func BenchmarkResample(b *testing.B) {
	for _, c := range []struct {
		height, width, batch int
		planOnly             bool
	}{{250, 300, 256, true}, {64, 64, 64, false}, {250, 300, 64, false}, {375, 500, 64, false}, {3000, 4000, 2, false}} {
		b.Run(fmt.Sprintf("%dx%d/planOnly=%v", c.width, c.height, c.planOnly), func(b *testing.B) {
			queue := &reusedQueue{guardedQueue: newGuardedQueue(b), skip: c.planOnly}
			queue.start = queue.buffer(16<<20, 256)
			format := ResampleFormat{Source: tensor.Uint8, Result: tensor.Uint8, Finish: &Finish{tensor.Float32, true}}
			channels := []Channel{{123.7, 1 / 58.4, 0}, {116.3, 1 / 57.1, 0}, {103.5, 1 / 57.4, 0}}
			sourceBytes, targetBytes := c.height*c.width*3, 224*224*3*4
			source, target := queue.buffer(c.batch*sourceBytes, 256), queue.buffer(c.batch*targetBytes, 256)
			for b.Loop() {
				samples := make([]Resampling, c.batch)
				for i := range samples {
					samples[i] = linearResampling(c.height, c.width, 224, 224)
					samples[i].Source, samples[i].Target = source+uintptr(i*sourceBytes), target+uintptr(i*targetBytes)
					samples[i].Normalize = channels
				}
				queue.next = queue.start
				if err := Resample(queue, format, samples); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*c.batch), "µs/image")
		})
	}
}
