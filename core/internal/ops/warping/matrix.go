package warping

import (
	"errors"
	"fmt"
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
)

// matrix maps (x, y, z, 1) to (x, y, z).
type matrix [3][4]float64

var identity = matrix{{1}, {1: 1}, {2: 1}}

func (m *matrix) inverse() (matrix, error) {
	var inverse matrix
	for row := range 3 {
		for column := range 3 {
			a, b, c, d := (column+1)%3, (column+2)%3, (row+1)%3, (row+2)%3
			inverse[row][column] = m[a][c]*m[b][d] - m[a][d]*m[b][c]
		}
	}
	determinant := m[0][0]*inverse[0][0] + m[0][1]*inverse[1][0] + m[0][2]*inverse[2][0]
	if determinant == 0 {
		return inverse, errors.New(`the matrix has no inverse, which "inverse_map" being false needs`)
	}
	for row := range 3 {
		for column := range 3 {
			inverse[row][column] /= determinant
			inverse[row][3] -= inverse[row][column] * m[column][3]
		}
	}
	return inverse, nil
}

func (m *matrix) single() (rounded [3][4]float32) {
	for row := range m {
		for column, number := range m[row] {
			rounded[row][column] = float32(number)
		}
	}
	return rounded
}

var inverseMapArg = op.Arg{Name: "inverse_map", Type: op.Bool, Default: true,
	Doc: "Whether the matrix maps the output to the input. Otherwise it maps the input to the output."}

func matrixInput(name string) op.Input {
	return op.Input{Name: name, Optional: true, Place: op.OnHost, Doc: "Stands in for the argument `matrix`, and may be on the GPU."}
}

func oneMatrix(args op.Args) error {
	if given := args.PerSample("matrix") || len(args.Floats("matrix")) > 0; given == (args.Inputs > 1) {
		return op.BadArg("matrix", "or else a second input must be given, and not both")
	}
	return nil
}

// matrices returns a function that gives the numbers of a plane's matrix, row by row.
func matrices(ctx *op.Context, images spatial.Images, rows, columns int) (func(spatial.Part) ([]float64, error), error) {
	values := ctx.Values("matrix")
	numbersOf, shapeOf := values.Frame, values.Shape
	_, err := ctx.Frames(images.Batch)
	if len(ctx.Inputs) > 1 {
		var input spatial.Parameter
		if input, err = images.Parameter("matrix", ctx.Inputs[1]); err == nil {
			numbersOf, shapeOf = input.Numbers(), input.Shape
		}
	}
	return func(part spatial.Part) ([]float64, error) {
		numbers, shape := numbersOf(part.Sample, part.Frame), shapeOf(part.Sample)
		if len(numbers) != rows*columns || len(shape) > 1 && shape[len(shape)-1] != columns {
			return nil, op.BadArg("matrix", "must have %d rows of %d numbers, not %s", rows, columns, describe(numbers, shape))
		}
		for _, number := range numbers {
			if !(math.Abs(number) <= op.Largest) {
				return nil, op.BadArg("matrix", "must be finite, not %v", numbers)
			}
		}
		return numbers, nil
	}, err
}

func describe(numbers []float64, shape []int) string {
	if len(shape) > 1 {
		return fmt.Sprint("the shape ", shape)
	}
	return fmt.Sprint(len(numbers), " numbers")
}
