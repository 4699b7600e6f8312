package cudaops

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"godali/core/tensor"
	"godali/internal/device"
)

func randomBytes(random *rand.Rand, count int) []byte {
	data := make([]byte, count)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// eachIndex calls visit with every index of a shape, in row-major order.
func eachIndex(shape []int, visit func(index []int)) {
	index := make([]int, len(shape))
	for flat := range tensor.UniformShapes(1, shape...).Volume(0) {
		for d := len(shape) - 1; d >= 0; d-- {
			index[d], flat = flat%shape[d], flat/shape[d]
		}
		visit(index)
	}
}

func randomShape(random *rand.Rand) []int {
	shape := make([]int, random.IntN(5))
	for d := range shape {
		shape[d] = []int{1, 2, 3, 4, 5, 12, 17, 40}[random.IntN(8-len(shape)/4)]
	}
	return shape
}

func evaluate(t *testing.T, queue *guardedQueue, root *Expr, shapes tensor.Shapes) []byte {
	size := shapes.Volume(0) * root.Type.Size()
	target := queue.buffer(size, root.Type.Size())
	if err := Pointwise(queue, root, shapes, []uintptr{target}); err != nil {
		t.Fatal(err)
	}
	return slices.Clone(device.Slice[byte](target, size))
}

func TestBroadcastingReadsTheRightElements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		queue, shape := newGuardedQueue(t), randomShape(random)
		dtype := []tensor.DType{tensor.Uint8, tensor.Int16, tensor.Int32, tensor.Int64}[random.IntN(4)]
		own := slices.Clone(shape[random.IntN(len(shape)+1):])
		for d := range own {
			own[d] = []int{1, own[d]}[random.IntN(2)]
		}
		operand := Operand{Shapes: tensor.UniformShapes(1, own...)}
		data := randomBytes(random, operand.Shapes.Volume(0)*dtype.Size())
		operand.Addrs = []uintptr{queue.holding(data)}
		var expected []byte
		eachIndex(shape, func(index []int) {
			offset := 0
			for d, extent := range own {
				offset = offset*extent + index[len(shape)-len(own)+d]%extent
			}
			expected = append(expected, data[offset*dtype.Size():][:dtype.Size()]...)
		})
		if !bytes.Equal(evaluate(t, queue, Load(dtype, operand), tensor.UniformShapes(1, shape...)), expected) {
			t.Fatalf("%v of shape %v is broadcast wrongly to %v", dtype, own, shape)
		}
		queue.free()
	}
}

// Random bits hold NaNs, infinities and subnormal numbers.
func TestPointwiseBitsAreTheSameWithEachInstructionSet(t *testing.T) {
	random, queue, shapes := rand.New(rand.NewPCG(2, 2)), newGuardedQueue(t), tensor.UniformShapes(1, 333, 3)
	dtypes := []tensor.DType{tensor.Float32, tensor.Float16, tensor.BFloat16, tensor.Float64,
		tensor.Uint8, tensor.Int16, tensor.Int32, tensor.Uint32, tensor.Int64, tensor.Uint64}
	load := func(dtype tensor.DType) *Expr {
		return Load(dtype, Operand{Shapes: shapes, Host: randomBytes(random, shapes.Volume(0)*dtype.Size())})
	}
	table := Operand{Host: randomBytes(random, 4*MatrixSize)}
	roots := []*Expr{load(tensor.Float32).Mix(table), Index(shapes).Normal(table), Index(shapes).Poisson(table, load(tensor.Float32))}
	for _, dtype := range dtypes {
		x, y := load(dtype), load(dtype)
		for _, to := range dtypes {
			roots = append(roots, x.Convert(to))
		}
		for _, function := range []Function{Add, Multiply, Divide, Pow, Min, Max, Less} {
			roots = append(roots, x.With(function, y))
		}
		for function := Fabs; function <= Atanh && dtype.IsFloat(); function++ {
			roots = append(roots, x.Apply(function))
		}
	}
	for n, root := range roots {
		var first []byte
		withEachInstructionSet(func(set int) {
			if got := evaluate(t, queue, root, shapes); set == 0 {
				first = got
			} else if !bytes.Equal(got, first) {
				t.Errorf("expression %d, of %v, differs with instruction set %d", n, root.Type, set)
			}
		})
		queue.free()
	}
}
