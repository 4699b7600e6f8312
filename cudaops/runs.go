package cudaops

// #include "run_sizes.h"
import "C"

import (
	"errors"
	"math"
)

var errTooLarge = errors.New("a sample is too large: a row must have under 2^31 elements, and a sample under 2^31 rows")

// runTiles counts the tiles of a kernel built on runs.h, whose indexes have 32 bits.
func runTiles(lines, lineLength int) (int, error) {
	if lines == 0 || lineLength == 0 {
		return 0, nil
	}
	perLine := ceilDiv(lineLength, C.GODALI_RUN_LENGTH)
	if lineLength > math.MaxInt32 || lines > math.MaxInt32/perLine {
		return 0, errTooLarge
	}
	return ceilDiv(lines*perLine, C.GODALI_RUNS_PER_TILE), nil
}
