package arithmetic

import (
	"errors"
	"fmt"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	op.Register(op.Schema{
		Name:    "coord_transform",
		Doc:     "Gives `M * point + T` for each point, pixel or other vector along the last dimension.",
		Example: "points = fn.coord_transform(points, M=[0, -1, 1, 0], T=[1, 0])",
		Inputs:  []op.Input{{Name: "input", Doc: "Vectors, all of one length, which is at most 256."}},
		Outputs: []string{"transformed"},
		Args: []op.Arg{
			op.FrameArg("M", op.Floats, nil, "A matrix, row by row, with a column for each component of the input "+
				"and a row for each of the output. One number scales all components."),
			op.FrameArg("T", op.Floats, nil, "A number for each component of the output, or one for all."),
			op.FrameArg("MT", op.Floats, nil, "`M` with `T` as a further column, in place of both."),
			{Name: "dtype", Type: op.DataType, Default: tensor.Float32, Doc: "The output's type."},
		},
		New: op.Checked(formula.Head(coordTransform), op.Exclusive("M", "MT"), op.Exclusive("T", "MT")),
	})
}

const maxComponents = 256

// affine is the arguments of coord_transform for vectors of one length.
type affine struct {
	name                  string
	matrices, offsets     op.Values
	components, rowLength int
}

// rows returns the length of the output's vectors for one set of arguments.
func (a *affine) rows(matrix, offset []float64) (int, error) {
	rows := a.components
	if len(matrix) > 1 {
		if rows = len(matrix) / a.rowLength; rows*a.rowLength != len(matrix) {
			return 0, op.BadArg(a.name, "has %d numbers, which make no rows of %d", len(matrix), a.rowLength)
		}
	}
	if len(offset) > 1 && len(offset) != rows {
		return 0, op.BadArg("T", "has %d numbers for %d components", len(offset), rows)
	}
	return rows, nil
}

func (a *affine) fill(i, frame int, to []float32) {
	matrix, offset, width := a.matrices.Frame(i, frame), a.offsets.Frame(i, frame), a.components+1
	for r := range len(to) / width {
		row := to[r*width:]
		switch len(matrix) {
		case 0:
			row[r] = 1
		case 1:
			row[r] = float32(matrix[0])
		default:
			for k := range a.rowLength {
				row[k] = float32(matrix[r*a.rowLength+k])
			}
		}
		if len(offset) > 0 {
			row[a.components] = float32(offset[min(r, len(offset)-1)])
		}
	}
}

func coordTransform(ctx *op.Context) (*op.Batch, error) {
	input, last := ctx.Inputs[0], ctx.Inputs[0].Shapes.Rank()-1
	if last < 0 || !input.Shapes.Only(last).Uniform() {
		return nil, errors.New("the samples must have a last dimension, with one extent in the whole batch")
	}
	a := affine{name: "M", matrices: ctx.Values("M"), offsets: ctx.Values("T"), components: 1}
	if input.Len() > 0 {
		a.components = input.Shapes.At(0)[last]
	}
	if a.components < 1 || a.components > maxComponents {
		return nil, fmt.Errorf("the vectors must have 1 to %d components, not %d", maxComponents, a.components)
	}
	if a.rowLength = a.components; ctx.Args.Has("MT") {
		a.name, a.matrices, a.rowLength = "MT", ctx.Values("MT"), a.components+1
	}
	frames, err := ctx.Frames(input)
	if err != nil {
		return nil, err
	}
	rows, known := a.components, false
	for i, count := range frames {
		if count == 0 {
			continue
		}
		own, err := a.rows(a.matrices.Frame(i, 0), a.offsets.Frame(i, 0))
		if shape := a.matrices.Shape(i); err == nil && len(shape) > 1 && shape[len(shape)-1] != a.rowLength {
			err = op.BadArg(a.name, "has the shape %v, but needs %d columns", shape, a.rowLength)
		} else if err == nil && (known && own != rows || last == 0 && count > 1) {
			err = op.BadArg(a.name, "must give vectors of one length, along a dimension that is not the frames'")
		}
		if err != nil {
			return nil, err
		}
		rows, known = own, true
	}
	table, err := formula.NewTable(ctx, input, rows, a.components+1, a.fill)
	if err != nil {
		return nil, err
	}
	term := func(k int) *cudaops.Expr {
		return formula.Component(input, k, a.components).Convert(tensor.Float32).With(cudaops.Multiply, table.Column(k))
	}
	sum := term(0)
	for k := 1; k < a.components; k++ {
		sum = sum.With(cudaops.Add, term(k))
	}
	sum = sum.With(cudaops.Add, table.Column(a.components)).Convert(ctx.Args.DTypeOr(tensor.Float32))
	return formula.Result(ctx, sum, formula.WithLast(input.Shapes, rows), input.Layout)
}
