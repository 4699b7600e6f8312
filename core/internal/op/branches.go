package op

import (
	"cmp"

	"godali/core/tensor"
)

// BranchArg may be given to any operator: an output of a Splitter, in whose branch it is to run.
const BranchArg = "_scope"

// PredicateArg is the only per-sample argument of a Splitter or a Merger.
var PredicateArg = Arg{Name: "predicate", Type: Float, Required: true, PerSample: true,
	Doc: "Whether a sample belongs to the first branch, or with `cases` the index of its branch."}

// Fork is the number of branches that a predicate is an index into, or 0 if it is a truth value.
type Fork int

// Sides is the number of branches.
func (f Fork) Sides() int { return cmp.Or(int(f), 2) }

// Side returns the branch for a value of the predicate. An index beyond an end means that end.
func (f Fork) Side(predicate float64) int {
	switch {
	case f == 0 && predicate == 0:
		return 1
	case f > 0 && predicate >= 1:
		return int(min(predicate, float64(f-1)))
	}
	return 0
}

// Splitter is an operator with an output in each branch of its predicate. It returns all samples in
// each: the executor gives a consumer those of its own branch.
type Splitter interface {
	Splits() Fork
}

// Merger is an operator with an input from each branch of its predicate. An input is nil if its
// branch was empty, and so has not run.
type Merger interface {
	Merges() Fork
}

// Pick returns the samples with the given indices, in the same memory.
func (b *Batch) Pick(indices []int) *Batch {
	part := *b
	part.Shapes, part.Addrs = tensor.NewShapes(len(indices), b.Shapes.Rank()), make([]uintptr, len(indices))
	for i, from := range indices {
		copy(part.Shapes.At(i), b.Shapes.At(from))
		part.Addrs[i] = b.Addrs[from]
	}
	if b.Source != nil {
		part.Source = func(i int) string { return b.Source(indices[i]) }
	}
	return &part
}
