// Package geometry holds the operators that change where pixels lie: resizes, crops and flips.
package geometry

import (
	"fmt"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/tensor"
)

// imageLayout is the only layout that a pending batch has.
const imageLayout = "HWC"

// spatialDims returns where the dimensions D, H and W begin, and their number.
func spatialDims(layout string) (first, count int) {
	first = strings.IndexAny(layout, "DH")
	return first, strings.IndexByte(layout, 'W') + 1 - first
}

func checkInputType(batch *op.Batch, allowed []tensor.DType) error {
	if !slices.Contains(allowed, batch.DType) {
		return fmt.Errorf("the input's type must be one of %v, not %v", allowed, batch.DType)
	}
	return nil
}

func product(extents []int) int {
	total := 1
	for _, extent := range extents {
		total *= extent
	}
	return total
}

// imageTypeArg is obsolete in DALI, where it does nothing.
var imageTypeArg = op.Arg{Name: "image_type", Type: op.ImageType, Tuning: true}
