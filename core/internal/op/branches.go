package op

import "godali/core/tensor"

// BranchArg may be given to any operator: an output of a Splitter, in whose branch it is to run.
const BranchArg = "_scope"

// PredicateArg is the only per-sample argument of a Splitter or a Merger. A sample belongs to the
// first branch unless its value is zero.
var PredicateArg = Arg{Name: "predicate", Type: Float, Required: true, PerSample: true,
	Doc: "Whether a sample belongs to the first branch."}

// Splitter is an operator whose two outputs lie in the two branches of its predicate. It returns
// all samples in both: the executor gives each consumer those of its own branch.
type Splitter interface {
	Splits()
}

// Merger is an operator whose two inputs have the samples of the two branches of its predicate.
// An input is nil if its branch was empty, and so has not run.
type Merger interface {
	Merges()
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
