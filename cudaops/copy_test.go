package cudaops

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"godali/core/tensor"
	"godali/internal/device"
)

func TestWindowsOfFlippedAndTransposedViews(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 400 {
		queue, shape, size := newGuardedQueue(t), randomShape(random), 1<<random.IntN(4)
		data := randomBytes(random, tensor.UniformShapes(1, shape...).Volume(0)*size)
		source := Dense(queue.holding(data), shape, size)
		if random.IntN(2) == 0 {
			source = source.Permute(random.Perm(len(shape)))
		}
		anchor, window := make([]int, len(shape)), make([]int, len(shape))
		fill := Fill{Elements: randomBytes(random, size), Dim: random.IntN(len(shape)+1) - 1}
		for d := range shape {
			if window[d] = source.Extents[d]; random.IntN(2) == 0 {
				anchor[d], window[d] = random.IntN(window[d]+6)-3, random.IntN(window[d]+3)
			}
			if random.IntN(4) == 0 {
				source = source.Reverse(d)
			}
			if d == fill.Dim {
				fill.Elements = randomBytes(random, size*window[d])
			}
		}
		var expected []byte
		eachIndex(window, func(index []int) {
			addr, inside, element := source.Addr, true, fill.Elements
			for d, at := range index {
				if d == fill.Dim {
					element = element[at*size:]
				}
				at += anchor[d]
				addr, inside = addr+uintptr(at*source.Strides[d]), inside && at >= 0 && at < source.Extents[d]
			}
			if inside {
				element = device.Slice[byte](addr, size)
			}
			expected = append(expected, element[:size]...)
		})
		withEachInstructionSet(func(int) {
			var copier Copier
			target := queue.buffer(len(expected), size)
			copier.Window(Dense(target, window, size), source, anchor, fill)
			for _, box := range copier.boxes {
				// A GPU faults on what the host would let pass.
				used := int64(box.source|box.target) | int64(box.cell.source_stride|box.cell.target_stride)
				for _, dim := range box.dims {
					used |= int64(dim.source_stride | dim.target_stride)
				}
				if used%int64(box.unit) != 0 {
					t.Fatalf("the box %+v is misaligned", box)
				}
			}
			if err := copier.Launch(queue); err != nil || !bytes.Equal(device.Slice[byte](target, len(expected)), expected) {
				t.Fatalf("the window %v at %v of %+v is wrong: %v", window, anchor, source, err)
			}
		})
		queue.free()
	}
}
