package color

// matrix is an affine map of colours: each row is three weights and an offset.
type matrix [3][4]float64

var identity = matrix{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

// after returns the map that applies first, and then m.
func (m matrix) after(first matrix) (both matrix) {
	for r, row := range m {
		for c := range both[r] {
			both[r][c] = row[0]*first[0][c] + row[1]*first[1][c] + row[2]*first[2][c]
		}
		both[r][3] += row[3]
	}
	return both
}

func (m matrix) inverse() (inverted matrix) {
	cofactor := func(r, c int) float64 {
		return m[(r+1)%3][(c+1)%3]*m[(r+2)%3][(c+2)%3] - m[(r+1)%3][(c+2)%3]*m[(r+2)%3][(c+1)%3]
	}
	determinant := m[0][0]*cofactor(0, 0) + m[0][1]*cofactor(0, 1) + m[0][2]*cofactor(0, 2)
	for r := range 3 {
		for c := range 3 {
			inverted[r][c] = cofactor(c, r) / determinant
			inverted[r][3] -= inverted[r][c] * m[c][3]
		}
	}
	return inverted
}

func (m matrix) write(to []float32) {
	for r, row := range m {
		for c, number := range row {
			to[4*r+c] = float32(number)
		}
	}
}
