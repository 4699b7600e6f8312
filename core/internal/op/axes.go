package op

import (
	"fmt"
	"slices"
	"strings"

	"godali/core/tensor"
)

// OneOf returns the only one of the arguments that is given, or "".
func (a Args) OneOf(names ...string) (given string, err error) {
	for _, name := range names {
		if !a.Has(name) {
			continue
		}
		if given != "" {
			return "", BadArg(name, "cannot be given together with %q", given)
		}
		given = name
	}
	return given, nil
}

// DTypeOr returns the argument "dtype", or its older name "output_dtype", or else the fallback.
func (a Args) DTypeOr(fallback tensor.DType) tensor.DType {
	for _, name := range []string{"output_dtype", "dtype"} {
		if a.schema.Arg(name) != nil && a.DType(name) != tensor.NoType {
			return a.DType(name)
		}
	}
	return fallback
}

// Dim turns an axis, which counts from the end if it is negative, into one of rank dimensions.
func Dim(name string, axis float64, rank int) (int, error) {
	if !(axis >= float64(-rank) && axis < float64(rank)) {
		return 0, BadArg(name, "has the axis %v, but the samples have %d dimensions", axis, rank)
	}
	return (int(axis) + rank) % rank, nil
}

// Dims returns a function that lists, until its next call, the dimensions that the argument "axes"
// or else "axis_names" gives for a sample. With neither, or an empty list, it lists them all.
func (c *Context) Dims(rank int, layout string) (func(i int) ([]int, error), error) {
	name, axes := "axes", c.Values("axes").At
	if !c.Args.Has("axes") {
		var named []float64
		for _, letter := range c.Args.String("axis_names") {
			dim := strings.IndexRune(layout, letter)
			if dim < 0 {
				return nil, BadArg("axis_names", "names the axis %q, which the layout %q lacks", letter, layout)
			}
			named = append(named, float64(dim))
		}
		name, axes = "axis_names", func(int) []float64 { return named }
	}
	dims := make([]int, 0, rank)
	return func(i int) ([]int, error) {
		dims = dims[:0]
		for _, axis := range axes(i) {
			dim, err := Dim(name, axis, rank)
			if err != nil {
				return nil, err
			}
			if slices.Contains(dims, dim) {
				return nil, BadArg(name, "has dimension %d twice", dim)
			}
			dims = append(dims, dim)
		}
		if len(dims) == 0 {
			for dim := range rank {
				dims = append(dims, dim)
			}
		}
		return dims, nil
	}, nil
}

// LayoutOf returns the batch's layout, or if it has none the first allowed one of its rank.
func LayoutOf(batch *Batch, allowed ...string) (string, error) {
	for _, layout := range allowed {
		if len(layout) == batch.Shapes.Rank() && (batch.Layout == "" || batch.Layout == layout) {
			return layout, nil
		}
	}
	return "", fmt.Errorf("the input has %d dimensions and the layout %q, but must be one of %s",
		batch.Shapes.Rank(), batch.Layout, strings.Join(allowed, ", "))
}

// maxExtent is far beyond any sample, and keeps sums of extents from overflowing.
const maxExtent = 1 << 41

// Shapes returns a list argument as the shape of each sample.
func (c *Context) Shapes(name string) (tensor.Shapes, error) {
	given, rank := c.Values(name), len(c.Args.Ints(name))
	if c.Len() > 0 {
		rank = len(given.At(0))
	}
	shapes := tensor.NewShapes(c.Len(), rank)
	for i := range c.Len() {
		if len(given.At(i)) != rank {
			return shapes, BadArg(name, "has %d extents for sample 0, but %d for sample %d", rank, len(given.At(i)), i)
		}
		for axis, extent := range given.At(i) {
			if extent < 0 || extent > maxExtent {
				return shapes, BadArg(name, "is %v for sample %d, which is not a possible shape", given.At(i), i)
			}
			shapes.At(i)[axis] = int(extent)
		}
	}
	return shapes, nil
}

// InsertLetter names a new dimension among rank others. Unless all have names, none has.
func InsertLetter(layout string, rank, dim int, letter string) string {
	if len(layout) != rank || letter == "" {
		return ""
	}
	return layout[:dim] + letter + layout[dim:]
}

// Letter is the check that an argument, if given, names one dimension.
func Letter(name string) func(Args) error {
	return func(args Args) error {
		if args.Has(name) && len(args.String(name)) != 1 {
			return BadArg(name, "must be one letter, not %q", args.String(name))
		}
		return nil
	}
}
