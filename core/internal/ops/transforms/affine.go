// Package transforms has the operators that make and combine affine matrices, on the host.
package transforms

// maxDimensions bounds the work for one matrix.
const maxDimensions = 16

// affine is the n rows of n+1 numbers, row by row, that map a point p to M p + t. t is the last column.
type affine struct {
	n       int
	numbers []float64
}

func newAffine(n int) affine { return affine{n, make([]float64, n*(n+1))} }

func (a affine) row(r int) []float64 { return a.numbers[r*(a.n+1):][:a.n+1] }

func (a affine) setIdentity() {
	clear(a.numbers)
	for r := range a.n {
		a.row(r)[r] = 1
	}
}

// setProduct makes the transform that applies first and then second. Neither is a itself.
func (a affine) setProduct(first, second affine) {
	for r := range a.n {
		to, factors := a.row(r), second.row(r)
		clear(to)
		to[a.n] = factors[a.n]
		for k := range a.n {
			for c, number := range first.row(k) {
				to[c] += factors[k] * number
			}
		}
	}
}

// keepInPlace sets the translation that maps a point, if there is one, to itself.
func (a affine) keepInPlace(point []float64) {
	for r, coordinate := range point {
		row := a.row(r)
		row[a.n] = coordinate
		for c := range point {
			row[a.n] -= row[c] * point[c]
		}
	}
}
