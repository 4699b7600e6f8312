package geometry

import (
	"math"
	"slices"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops"
)

// filterArgs is shared by the operators that resample.
var filterArgs = []op.Arg{
	{Name: "interp_type", Type: op.InterpType, Default: op.InterpLinear, PerSample: true,
		Doc: "The filter, unless `min_filter` or `mag_filter` names another. Triangular is the same as linear."},
	{Name: "min_filter", Type: op.InterpType, Default: op.InterpLinear, PerSample: true,
		Doc: "The filter for dimensions that shrink."},
	{Name: "mag_filter", Type: op.InterpType, Default: op.InterpLinear, PerSample: true,
		Doc: "The filter for dimensions that grow or keep their size."},
	{Name: "antialias", Type: op.Bool, Default: true,
		Doc: "Widens the filter by as much as a dimension shrinks, so that no pixel is skipped. " +
			"Nearest-neighbour sampling is never widened."},
	{Name: "dtype", Type: op.DataType, Doc: "The type of the output: the input's, which is the default, or float."},
	{Name: "minibatch_size", Type: op.Int, Default: 32, Tuning: true},
	{Name: "temp_buffer_hint", Type: op.Int, Default: 0, Tuning: true},
}

var filterOf = [...]cudaops.Filter{
	op.InterpNearest: cudaops.Nearest, op.InterpLinear: cudaops.Linear, op.InterpTriangular: cudaops.Linear,
	op.InterpCubic: cudaops.Cubic, op.InterpLanczos3: cudaops.Lanczos3, op.InterpGaussian: cudaops.Gaussian,
}

func checkFilterArgs(args op.Args) error {
	if dtype := args.DType("dtype"); dtype != tensor.NoType && !slices.Contains(cudaops.ResampleTypes, dtype) {
		return op.BadArg("dtype", "must be the input's type or float32, and so one of %v, not %v",
			cudaops.ResampleTypes, dtype)
	}
	return nil
}

// filters is the values of filterArgs for a batch.
type filters struct {
	shrinking, growing op.Values
	antialias          bool
}

func newFilters(ctx *op.Context) filters {
	orCommon := func(name string) op.Values {
		if ctx.Args.Has(name) {
			return ctx.Values(name)
		}
		return ctx.Values("interp_type")
	}
	return filters{orCommon("min_filter"), orCommon("mag_filter"), ctx.Args.Bool("antialias")}
}

// mapping takes the interval from start to end of a dimension onto size pixels.
type mapping struct {
	start, end float32
	size       int
}

func (f *filters) axis(i, axis, extent int, m mapping) cudaops.Axis {
	chosen := &f.growing
	if float32(m.size) < abs(m.end-m.start) {
		chosen = &f.shrinking
	}
	filter := filterOf[int(chosen.Scalar(i))]
	return cudaops.NewAxis(extent, m.size, m.start, m.end, filter, f.antialias, axis == cudaops.Width)
}

func abs(number float32) float32 { return math.Float32frombits(math.Float32bits(number) &^ (1 << 31)) }
