// Package shaping holds the operators that describe samples anew, or report on them, without moving
// an element.
package shaping

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/strided"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
)

var anyInput = op.Input{Name: "input", Doc: "Samples of any shape and type."}

// viewOf returns the batch's memory under other shapes.
func viewOf(batch *op.Batch, shapes tensor.Shapes, layout string) *op.Batch {
	view := *batch
	view.Shapes, view.Layout = shapes, layout
	return &view
}

func init() {
	register := func(name, doc, example string, more ...op.Arg) {
		op.Register(op.Schema{
			Name: name, Doc: doc, Example: example,
			Inputs:  []op.Input{anyInput, {Name: "shape", Optional: true, Place: op.OnHost, Doc: "The same as the argument `shape`."}},
			Outputs: []string{"view"},
			Args: append([]op.Arg{
				{Name: "shape", Type: op.Ints, PerSample: true, Doc: "The new shape. One negative extent takes what is left."},
				{Name: "rel_shape", Type: op.Floats, PerSample: true, Doc: "`shape`, as multiples of the input's extents."},
				{Name: "src_dims", Type: op.Ints, PerSample: true,
					Doc: "The input dimension that each extent is taken from, or that `rel_shape` refers to; -1 stands for an extent of 1."},
				{Name: "layout", Type: op.String, Doc: "The new layout. By default it stays if the number of dimensions does."},
			}, more...),
			New: op.Checked(op.Func(reshape), op.Exclusive("shape", "rel_shape"), op.Exclusive("shape", "src_dims"), checkReshape),
		})
	}
	register("reshape", "Gives the same elements another shape or layout, without copying them.", "rows = fn.reshape(images, shape=[-1, 3])")
	register("reinterpret", "Reads the same bytes with another type, shape or layout.", "samples = fn.reinterpret(raw, dtype=types.INT16)",
		op.Arg{Name: "dtype", Type: op.DataType, Doc: "The new type. Without a new shape, the last extent changes to suit it."})
}

var shapeArgs = []string{"shape", "rel_shape", "src_dims"}

func checkReshape(args op.Args) error {
	switch shaped := slices.ContainsFunc(shapeArgs, args.Has); {
	case args.Inputs > 1 && shaped:
		return errors.New(`the shape input excludes the arguments "shape", "rel_shape" and "src_dims"`)
	case args.Inputs == 1 && !shaped && !args.Has("layout") && !args.Has("dtype"):
		return errors.New("needs a new shape, layout or type")
	}
	return nil
}

// wantedExtents returns a function that appends a sample's new extents, of which one may be negative.
func wantedExtents(ctx *op.Context, retyped bool) func(to []float64, i int) ([]float64, error) {
	shapes, absolute, given := ctx.Inputs[0].Shapes, ctx.Values("shape"), ctx.Args.Has("shape")
	if len(ctx.Inputs) > 1 {
		absolute, given = op.Numbers(ctx.Inputs[1]), true
	}
	relative, sources := ctx.Values("rel_shape"), ctx.Values("src_dims")
	hasFactors, hasSources := ctx.Args.Has("rel_shape"), ctx.Args.Has("src_dims")
	return func(to []float64, i int) ([]float64, error) {
		shape, factors, dims := shapes.At(i), relative.At(i), sources.At(i)
		rank := len(shape)
		switch {
		case given:
			return append(to, absolute.At(i)...), nil
		case hasSources && hasFactors && len(dims) != len(factors):
			return nil, op.BadArg("rel_shape", "has %d numbers for %d source dimensions", len(factors), len(dims))
		case hasSources || hasFactors:
			rank = max(len(dims), len(factors))
		}
		for d := range rank {
			source, factor := float64(d), 1.0
			if hasSources {
				source = dims[d]
			}
			if hasFactors {
				factor = float64(float32(factors[d]))
			}
			switch {
			case factor < 0 || retyped && !hasSources && !hasFactors && d == rank-1:
				to = append(to, -1)
			case source == -1:
				to = append(to, math.Round(factor))
			case source < 0 || source >= float64(len(shape)):
				return nil, fmt.Errorf("extent %d of the new shape refers to dimension %v, which the shape %v lacks", d, source, shape)
			default:
				to = append(to, math.Round(factor*float64(shape[int(source)])))
			}
		}
		return to, nil
	}
}

// settle writes a shape of the given bytes.
func settle(shape []int, wanted []float64, bytes, size int) error {
	open, known := -1, float64(size)
	for d, extent := range wanted {
		switch {
		case extent != math.Trunc(extent) || extent > 1<<53 || extent < 0 && open >= 0:
			return fmt.Errorf("%v is not a possible shape", wanted)
		case extent < 0:
			open = d
		default:
			shape[d], known = int(extent), known*extent
		}
	}
	if open >= 0 && known > 0 {
		shape[open] = int(float64(bytes) / known)
		known *= float64(shape[open])
	}
	if known != float64(bytes) {
		return fmt.Errorf("%d bytes do not fit the shape %v with elements of %d", bytes, wanted, size)
	}
	return nil
}

func reshape(ctx *op.Context) (output *op.Batch, err error) {
	input := ctx.Inputs[0]
	dtype, extentsOf := ctx.Args.DTypeOr(input.DType), wantedExtents(ctx, ctx.Args.DTypeOr(input.DType).Size() != input.DType.Size())
	shapes, wanted := tensor.NewShapes(0, emptyRank(ctx)), []float64(nil)
	err = window.EachSample(ctx, input.Len(), func(i int) (err error) {
		if wanted, err = extentsOf(wanted[:0], i); err != nil {
			return err
		}
		if shapes.Len() == 0 {
			shapes = tensor.NewShapes(input.Len(), len(wanted))
		}
		if len(wanted) != shapes.Rank() {
			return fmt.Errorf("the shape %v must have %d dimensions, as that of the others has", wanted, shapes.Rank())
		}
		return settle(shapes.At(i), wanted, input.Size(i), dtype.Size())
	})
	if err != nil {
		return nil, err
	}
	layout := ctx.Args.String("layout")
	if !ctx.Args.Has("layout") && len(input.Layout) == shapes.Rank() {
		layout = input.Layout
	}
	if layout != "" && len(layout) != shapes.Rank() {
		return nil, op.BadArg("layout", "is %q, but the samples have %d dimensions", layout, shapes.Rank())
	}
	if slices.ContainsFunc(input.Addrs, func(addr uintptr) bool { return addr%uintptr(dtype.Size()) != 0 }) {
		// Kernels need their elements aligned.
		if input, err = strided.Clone(ctx, input); err != nil {
			return nil, err
		}
	}
	output = viewOf(input, shapes, layout)
	output.DType = dtype
	return output, nil
}

// emptyRank is the number of dimensions, as far as constants tell it, for a batch with no samples.
func emptyRank(ctx *op.Context) int {
	for _, name := range shapeArgs {
		if ctx.Args.Has(name) && !ctx.Args.PerSample(name) {
			return len(ctx.Values(name).At(0))
		}
	}
	if layout := ctx.Args.String("layout"); layout != "" {
		return len(layout)
	}
	return ctx.Inputs[0].Shapes.Rank()
}
