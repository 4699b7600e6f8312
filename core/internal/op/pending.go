package op

// Region is a rectangle in the first two dimensions of a sample.
type Region struct{ Y, X, Height, Width int }

// Pending is the planned but uncomputed elements of a batch of images (height, width, channels).
//
// This is how operators fuse. One may return its first output pending. If the graph has joined it
// to its only consumer, a Puller, that consumer computes just what it needs; if not, the executor
// computes all of it at once. Either way Compute is called at most once.
type Pending interface {
	// Compute returns a region of each sample, or the whole samples if regions is nil, with the
	// very values that the whole has there. Regions lie within their samples and may be empty.
	// It works through the context of the operator that planned it.
	Compute(regions []Region) (*Batch, error)
}

// Formulator is an operator whose first output may be a pending pointwise expression, of any shape.
// Only FormulaReaders see it, and only Compute(nil) is asked of it.
type Formulator interface {
	Formulates()
}

// FormulaReader is an operator whose inputs may all be pending pointwise expressions.
type FormulaReader interface {
	ReadsFormulas()
}

// Deferrer is an operator whose first output may be pending.
type Deferrer interface {
	Defers()
}

// Puller is an operator whose first input may be pending.
type Puller interface {
	Pulls()
}
