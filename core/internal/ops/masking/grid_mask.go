// Package masking holds the operators that hide parts of images, or fill them from other images.
package masking

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

var imagesInput = op.Input{Name: "images",
	Doc: "Images, sequences or volumes with H and W in their layout. Without a layout they are taken as HWC."}

func number(name string, value any, doc string) op.Arg {
	return op.Arg{Name: name, Type: op.Float, Default: value, PerSample: true, Doc: doc}
}

func imageLayout(images *op.Batch) string { return cmp.Or(images.Layout, "HWC") }

// plane returns the dimensions of the rows and the columns.
func plane(images *op.Batch) (y, x int, err error) {
	layout := imageLayout(images)
	if y, x = strings.IndexByte(layout, 'H'), strings.IndexByte(layout, 'W'); y < 0 || x < 0 || len(layout) != images.Shapes.Rank() {
		err = fmt.Errorf("the images have %d dimensions and the layout %q, which must have H and W", images.Shapes.Rank(), images.Layout)
	}
	return y, x, err
}

func init() {
	op.Register(op.Schema{
		Name:    "grid_mask",
		Doc:     "Sets a regular grid of squares to zero.",
		Example: "images = fn.grid_mask(images, tile=40, ratio=0.4, angle=0.3)",
		Inputs:  []op.Input{imagesInput},
		Outputs: []string{"masked"},
		Args: []op.Arg{
			{Name: "tile", Type: op.Int, Default: 100, PerSample: true, Doc: "The grid's period, in pixels."},
			number("ratio", 0.5, "The side of a square, as a fraction of the period."),
			number("angle", 0.0, "Turns the grid about the image's first corner, in radians."),
			number("shift_x", 0.0, "Moves the turned grid along its rows, in pixels."),
			number("shift_y", 0.0, "Moves the turned grid along its columns, in pixels."),
		},
		New: op.Checked(formula.Link(gridMask)),
	})
}

func gridMask(ctx *op.Context) (*op.Batch, error) {
	input := ctx.Inputs[0]
	yDim, xDim, err := plane(input)
	if err != nil {
		return nil, err
	}
	tiles, err := ctx.Within("tile", 1, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	args, err := ctx.Finite("ratio", "angle", "shift_x", "shift_y")
	if err != nil {
		return nil, err
	}
	const ratio, cosine, sine, minusSine, originX, originY, width = 0, 1, 2, 3, 4, 5, 6
	table, err := formula.NewTable(ctx, input, 1, width, func(i, _ int, to []float32) {
		tile := float32(tiles.Scalar(i))
		sin, cos := math.Sincos(float64(float32(args[1].Scalar(i))))
		to[ratio], to[cosine], to[sine], to[minusSine] = float32(args[0].Scalar(i)), float32(cos)/tile, float32(sin)/tile, float32(-sin)/tile
		to[originX], to[originY] = float32(-args[2].Scalar(i))/tile, float32(-args[3].Scalar(i))/tile
	})
	if err != nil {
		return nil, err
	}
	y, x := cudaops.Index(input.Shapes.Only(yDim)).Convert(tensor.Float32), cudaops.Index(input.Shapes.Only(xDim)).Convert(tensor.Float32)
	inBand := func(origin, perRow, perColumn int) *cudaops.Expr {
		periods := y.With(cudaops.Multiply, table.Column(perRow)).With(cudaops.Add, table.Column(origin)).
			With(cudaops.Add, x.With(cudaops.Multiply, table.Column(perColumn)))
		return periods.With(cudaops.Subtract, periods.Apply(cudaops.Floor)).With(cudaops.Less, table.Column(ratio))
	}
	hidden := inBand(originX, minusSine, cosine).With(cudaops.And, inBand(originY, cosine, sine))
	return formula.Result(ctx, hidden.Select(cudaops.Integer(input.DType, 0), formula.Of(input)), input.Shapes, input.Layout)
}
