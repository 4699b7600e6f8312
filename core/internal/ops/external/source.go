// Package external holds the operators whose data comes from the user's program.
package external

import (
	"fmt"

	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name:    "external_source",
		Doc:     "Gives the batches that the program feeds to the pipeline, in order.",
		Example: `data = fn.external_source(lambda: np.zeros((4, 8, 8, 3), np.uint8), layout="HWC")`,
		Outputs: []string{"data"},
		Args: []op.Arg{
			{Name: "dtype", Type: op.DataType, Doc: "The type that every batch must have. The default is the first one's."},
			{Name: "ndim", Type: op.Int, Doc: "The dimensions that every sample must have. The default is the first one's."},
			{Name: "layout", Type: op.String, Doc: "Names the dimensions of a sample, as in \"HWC\"."},
			{Name: "blocking", Type: op.Bool, Default: false,
				Doc: "Whether a run for which nothing was fed waits for another thread to feed it, rather than fails."},
			{Name: "repeat_last", Type: op.Bool, Default: false,
				Doc: "Whether a run for which nothing was fed takes the last batch again."},
			{Name: "no_copy", Type: op.Bool, Tuning: true},
			{Name: "use_copy_kernel", Type: op.Bool, Tuning: true},
		},
		New: newSource,
	})
}

const anyRank = -1

// source holds what every batch must be like. Admit settles what the user left open.
type source struct {
	dtype   tensor.DType
	rank    int
	layout  string
	starved op.Starved
}

func newSource(args op.Args) (op.Operator, error) {
	s := &source{dtype: args.DType("dtype"), rank: anyRank, layout: args.String("layout")}
	if s.layout != "" {
		s.rank = len(s.layout)
	}
	if ndim := args.Int("ndim"); args.Has("ndim") {
		switch {
		case ndim < 0:
			return nil, op.BadArg("ndim", "must not be negative, but is %d", ndim)
		case s.layout != "" && ndim != s.rank:
			return nil, op.BadArg("ndim", "is %d, which does not fit the layout %q", ndim, s.layout)
		}
		s.rank = ndim
	}
	switch {
	case args.Bool("blocking") && args.Bool("repeat_last"):
		return nil, op.BadArg("blocking", `cannot be combined with "repeat_last"`)
	case args.Bool("blocking"):
		s.starved = op.Block
	case args.Bool("repeat_last"):
		s.starved = op.RepeatLast
	}
	return s, nil
}

// Start gives each pipeline its own copy to settle.
func (s *source) Start(op.Env) (op.Operator, error) {
	started := *s
	return &started, nil
}

func (s *source) Admit(batch *op.Batch) error {
	rank := batch.Shapes.Rank()
	switch {
	case s.dtype != tensor.NoType && batch.DType != s.dtype:
		return fmt.Errorf("got data of type %v, but its dtype is %v", batch.DType, s.dtype)
	case s.layout != "" && rank != s.rank:
		return fmt.Errorf("got samples of %d dimensions, but its layout is %q", rank, s.layout)
	case s.rank != anyRank && rank != s.rank:
		return fmt.Errorf("got samples of %d dimensions, but its ndim is %d", rank, s.rank)
	case s.layout != "" && batch.Layout != "" && batch.Layout != s.layout:
		return fmt.Errorf("got data with the layout %q, but its layout is %q", batch.Layout, s.layout)
	case batch.Layout == "":
		batch.Layout = s.layout
	}
	s.dtype, s.rank, s.layout = batch.DType, rank, batch.Layout
	return nil
}

func (s *source) WhenStarved() op.Starved { return s.starved }

func (s *source) Run(ctx *op.Context) ([]*op.Batch, error) {
	return ctx.Inputs, nil
}
