package cudaops

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"godali/core/tensor"
	"godali/internal/device"
)

// randomPlane holds whole numbers below 256, and ends at a page that faults.
func randomPlane(queue *guardedQueue, random *rand.Rand, extents [3]int, channels int) (Plane, []float64) {
	plane := Plane{Type: []tensor.DType{tensor.Uint8, tensor.Float32}[random.IntN(2)], Extents: extents, Channels: channels}
	values := make([]float64, plane.Elements())
	plane.Addr = queue.buffer(len(values)*plane.Type.Size(), plane.Type.Size())
	for n := range values {
		if values[n] = float64(random.IntN(256)); plane.Type == tensor.Uint8 {
			device.Slice[uint8](plane.Addr, n+1)[n] = uint8(values[n])
		} else {
			device.Slice[float32](plane.Addr, n+1)[n] = float32(values[n])
		}
	}
	return plane, values
}

// expectPlane compares each element with want(z, y, x, channel), saturated for bytes.
func expectPlane(t *testing.T, plane Plane, job any, want func(at [3]int, channel int) float64) {
	t.Helper()
	for n := range plane.Elements() {
		pixel := n / plane.Channels
		at := [3]int{pixel / plane.Extents[2] / plane.Extents[1], pixel / plane.Extents[2] % plane.Extents[1], pixel % plane.Extents[2]}
		got, wanted := 0.0, want(at, n%plane.Channels)
		if plane.Type == tensor.Uint8 {
			got, wanted = float64(device.Slice[uint8](plane.Addr, n+1)[n]), min(max(wanted, 0), 255)
		} else {
			got = float64(device.Slice[float32](plane.Addr, n+1)[n])
		}
		if got != wanted {
			t.Fatalf("instruction set %d gives %v at %v, not %v, for %+v", instructionSet, got, at, wanted, job)
		}
	}
}

// extended reads a plane by folding a position over its edges, one at a time.
func extended(plane Plane, values []float64, border Border, fill float32, at [3]int, channel int) float64 {
	offset := 0
	for axis, extent := range plane.Extents {
		index := at[axis]
		for index < 0 || index >= extent {
			edge, outwards := 0, -1
			if index > 0 {
				edge, outwards = extent-1, 1
			}
			switch {
			case border == Constant:
				return float64(fill)
			case border == Clamp || extent == 1:
				index = edge
			case border == Wrap:
				index -= outwards * extent
			case border == Reflect101:
				index = 2*edge - index
			default:
				index = 2*edge + outwards - index
			}
		}
		offset = offset*extent + index
	}
	return values[offset*plane.Channels+channel]
}

func randomExtents(random *rand.Rand, depth, height, width int) [3]int {
	return [3]int{1 + random.IntN(depth), 1 + random.IntN(height), 1 + random.IntN(width)}
}

func TestFiltersEqualTheirDefinitions(t *testing.T) {
	random, queue := rand.New(rand.NewPCG(1, 2)), newGuardedQueue(t)
	withEachInstructionSet(func(int) {
		for range 60 {
			statistic := Statistic(random.IntN(4))
			f := Filtering{Window: randomExtents(random, 2, 3, 6), Border: Border(random.IntN(5)), Fill: 77}
			var values []float64
			f.Source, values = randomPlane(queue, random, randomExtents(random, 2, 20, 1<<random.IntN(7)), 1+random.IntN(4))
			f.Target, _ = randomPlane(queue, random, f.Source.Extents, f.Source.Channels)
			weights := make([]float32, f.Window[0]*f.Window[1]*f.Window[2])
			for n := range weights {
				weights[n] = float32(random.IntN(5) - 2)
			}
			for axis, extent := range f.Window {
				f.Anchor[axis] = random.IntN(extent)
			}
			if err := FilterPlanes(queue, statistic, []Filtering{f}, weights); err != nil {
				t.Fatal(err)
			}
			seen := make([]float64, len(weights))
			expectPlane(t, f.Target, f, func(at [3]int, channel int) float64 {
				sum := 0.0
				for n, weight := range weights {
					from := [3]int{n / f.Window[2] / f.Window[1], n / f.Window[2] % f.Window[1], n % f.Window[2]}
					for axis := range from {
						from[axis] += at[axis] - f.Anchor[axis]
					}
					seen[n] = extended(f.Source, values, f.Border, f.Fill, from, channel)
					sum += float64(weight) * seen[n]
				}
				slices.Sort(seen)
				return [...]float64{WeightedSum: sum, Least: seen[0], Greatest: seen[len(seen)-1], Median: seen[len(seen)/2]}[statistic]
			})
			queue.free()
		}
	})
}

func TestWarpsByWholePixelsCopy(t *testing.T) {
	random, queue := rand.New(rand.NewPCG(3, 4)), newGuardedQueue(t)
	withEachInstructionSet(func(int) {
		for range 100 {
			w := Warping{IsVolume: random.IntN(3) == 0, Taps: 1 << random.IntN(3), Border: Border(random.IntN(5)), Fill: [WarpFills]float32{9, 9, 9, 9}}
			depth, shift := 1, [3]int{0, random.IntN(21) - 10, random.IntN(21) - 10}
			if w.IsVolume {
				depth, shift[0] = 3, random.IntN(5)-2
			}
			var values []float64
			w.Source, values = randomPlane(queue, random, randomExtents(random, depth, 12, 12), 1+random.IntN(5))
			w.Target, _ = randomPlane(queue, random, randomExtents(random, depth, 40, 40), w.Source.Channels)
			for row := range w.Matrix {
				w.Matrix[row][row], w.Matrix[row][3] = 1, float32(shift[2-row])
			}
			if err := Warp(queue, []Warping{w}); err != nil {
				t.Fatal(err)
			}
			expectPlane(t, w.Target, w, func(at [3]int, channel int) float64 {
				return extended(w.Source, values, w.Border, w.Fill[0], [3]int{at[0] + shift[0], at[1] + shift[1], at[2] + shift[2]}, channel)
			})
			queue.free()
		}
	})
}

func TestPhotoWarpsEqualTheGeneralKernel(t *testing.T) {
	random, queue := rand.New(rand.NewPCG(7, 8)), newGuardedQueue(t)
	for tried := 0; tried < 40; queue.free() {
		w := Warping{Taps: 1 + random.IntN(2), Border: Border(random.IntN(5)), Fill: [WarpFills]float32{0, 255, 7}}
		w.Source, _ = randomPlane(queue, random, randomExtents(random, 1, 30, 30), 3)
		w.Target, _ = randomPlane(queue, random, randomExtents(random, 1, 40, 40), 3)
		if !w.isPhoto() {
			continue
		}
		tried++
		for row := range 2 {
			for column := range 4 {
				w.Matrix[row][column] = float32(random.NormFloat64())
			}
		}
		// A perspective that divides by 1 is the same warp.
		general := w
		general.Mapping, general.Matrix[2][3], general.Target.Addr = Perspective, 1, queue.buffer(w.Target.Elements(), 1)
		if err := errors.Join(Warp(queue, []Warping{w}), Warp(queue, []Warping{general})); err != nil {
			t.Fatal(err)
		}
		if size := w.Target.Elements(); !slices.Equal(device.Slice[byte](w.Target.Addr, size), device.Slice[byte](general.Target.Addr, size)) {
			t.Fatalf("the kernels differ for %+v", w)
		}
	}
}

func TestReductionsEqualALoop(t *testing.T) {
	random, queue := rand.New(rand.NewPCG(5, 6)), newGuardedQueue(t)
	withEachInstructionSet(func(int) {
		for range 100 {
			extents, reduction := randomExtents(random, 4, 4, 4), Reduction(random.IntN(4))
			shape, reduced := append(extents[:], 1+random.IntN(4)), make([]bool, 4)
			shape[random.IntN(4)] = random.IntN(1 << random.IntN(13))
			for d := range reduced {
				reduced[d] = random.IntN(2) == 0
			}
			source, values := randomPlane(queue, random, [3]int(shape), shape[3])
			neutral := [...]float64{Minimum: math.Inf(1), Maximum: math.Inf(-1)}[reduction]
			want := slices.Repeat([]float64{neutral}, keptElements(shape, reduced))
			for n, value := range values {
				at, stride := 0, 1
				for d := 3; d >= 0; n, d = n/shape[d], d-1 {
					if !reduced[d] {
						at, stride = at+n%shape[d]*stride, stride*shape[d]
					}
				}
				so := want[at]
				want[at] = [...]float64{Sum: so + value, SumOfSquares: so + value*value, Minimum: min(so, value), Maximum: max(so, value)}[reduction]
			}
			target := queue.buffer(8*len(want), 8)
			err := Reduce(queue, reduction, source.Type, tensor.UniformShapes(1, shape...), reduced, []uintptr{source.Addr}, []uintptr{target})
			if err != nil {
				t.Fatal(err)
			}
			_, total := reduction.Types(source.Type)
			for n, wanted := range want {
				got := device.Slice[float64](target, n+1)[n]
				if total == tensor.Int64 {
					got, wanted = float64(int64(math.Float64bits(got))), min(max(wanted, math.MinInt64), math.MaxInt64)
				}
				if got != wanted {
					t.Fatalf("reduction %d of %v %v over %v gives %v at %d, not %v", reduction, source.Type, shape, reduced, got, n, wanted)
				}
			}
			queue.free()
		}
	})
}
