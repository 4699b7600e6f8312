package tensor

import "slices"

// Shapes holds the shapes of a batch's samples, which all have one rank.
type Shapes struct {
	count, rank int
	extents     []int
}

// NewShapes returns count shapes of zeros, to be filled in through At.
func NewShapes(count, rank int) Shapes {
	return Shapes{count, rank, make([]int, count*rank)}
}

// UniformShapes returns count copies of one shape.
func UniformShapes(count int, shape ...int) Shapes {
	return Shapes{count, len(shape), slices.Repeat(shape, count)}
}

// Len is the number of samples.
func (s Shapes) Len() int { return s.count }

// Rank is the number of dimensions of each sample.
func (s Shapes) Rank() int { return s.rank }

// At returns the shape of sample i, not a copy.
func (s Shapes) At(i int) []int { return s.extents[i*s.rank : (i+1)*s.rank : (i+1)*s.rank] }

// Volume is the number of elements in sample i.
func (s Shapes) Volume(i int) int {
	volume := 1
	for _, extent := range s.At(i) {
		volume *= extent
	}
	return volume
}

// Uniform reports whether all samples have the same shape.
func (s Shapes) Uniform() bool {
	return s.count == 0 || slices.Equal(s.extents[s.rank:], s.extents[:len(s.extents)-s.rank])
}
