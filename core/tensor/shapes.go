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

// Clone returns shapes that may be changed.
func (s Shapes) Clone() Shapes { return Shapes{s.count, s.rank, slices.Clone(s.extents)} }

// Only returns the shapes with an extent of 1 in all dimensions but the given ones.
func (s Shapes) Only(dims ...int) Shapes {
	kept := s.Clone()
	for at := range kept.extents {
		if !slices.Contains(dims, at%s.rank) {
			kept.extents[at] = 1
		}
	}
	return kept
}

// Map returns shapes of another rank, which fill writes given each of these.
func (s Shapes) Map(rank int, fill func(i int, from, to []int)) Shapes {
	mapped := NewShapes(s.count, rank)
	for i := range s.count {
		fill(i, s.At(i), mapped.At(i))
	}
	return mapped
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

// Insert returns the shapes with a new dimension.
func (s Shapes) Insert(dim, extent int) Shapes {
	return s.Map(s.rank+1, func(_ int, from, to []int) {
		copy(to, from[:dim])
		to[dim] = extent
		copy(to[dim+1:], from[dim:])
	})
}
