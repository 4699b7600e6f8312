// Package camera has the operators that do what a camera does to its sensors' values: find the
// colours, and compress them.
package camera

import (
	"fmt"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/cudaops"
)

// A side is at most JPEG's longest. Together the limits keep a frame's offsets within 31 bits.
const maxSide, maxPixels = 1<<16 - 1, 1 << 29

// checkFrames fails the samples whose frames are too large, or that check refuses by their shape from H on.
func checkFrames(ctx *op.Context, layout string, check func(shape []int) error) error {
	return window.EachSample(ctx, ctx.Len(), func(i int) error {
		shape := ctx.Inputs[0].Shapes.At(i)[strings.IndexByte(layout, 'H'):]
		if max(shape[0], shape[1]) > maxSide || shape[0]*shape[1] >= maxPixels {
			return fmt.Errorf("an image must have under 2^16 pixels a side and 2^29 in all, but has the shape %v", shape)
		}
		return check(shape)
	})
}

// eachFrame visits the frames that have pixels, with their places in the output.
func eachFrame(input, output *op.Batch, layout string, visit func(i, index int, frame cudaops.Frame)) {
	rows := strings.IndexByte(layout, 'H')
	for i := range input.Len() {
		shape, count := input.Shapes.At(i), 1
		if rows > 0 {
			count = shape[0]
		}
		for index := 0; index < count && input.Size(i) > 0; index++ {
			visit(i, index, cudaops.Frame{Height: shape[rows], Width: shape[rows+1],
				Source: input.Addrs[i] + uintptr(input.Size(i)/count*index),
				Target: output.Addrs[i] + uintptr(output.Size(i)/count*index)})
		}
	}
}
