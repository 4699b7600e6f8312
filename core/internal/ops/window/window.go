// Package window holds the argument groups that choose a part of each sample, and their arithmetic.
// Crops and decoders share them, so that a cropped decode is the crop of a whole one.
package window

import (
	"fmt"

	"godali/core/internal/op"
	"godali/core/tensor"
)

// Picker chooses a region of each image.
type Picker interface {
	// Regions takes shapes of (height, width, channels). A sample whose region cannot be had fails,
	// and the error is then op.ErrSamples.
	Regions(ctx *op.Context, shapes tensor.Shapes) ([]op.Region, error)
}

// Boxes is a window in all dimensions of each sample. It may reach outside the sample.
type Boxes struct{ Anchors, Shapes tensor.Shapes }

// maxCoordinate is far beyond any sample, and keeps sums of coordinates from overflowing.
const maxCoordinate = 1 << 40

// wholeBoxes returns the windows that leave nothing out.
func wholeBoxes(shapes tensor.Shapes) Boxes {
	boxes := Boxes{tensor.NewShapes(shapes.Len(), shapes.Rank()), tensor.NewShapes(shapes.Len(), shapes.Rank())}
	for i := range shapes.Len() {
		copy(boxes.Shapes.At(i), shapes.At(i))
	}
	return boxes
}

// Inside reports whether window i lies within a sample of the given shape.
func (b Boxes) Inside(i int, shape []int) bool {
	for dim, anchor := range b.Anchors.At(i) {
		if anchor < 0 || anchor+b.Shapes.At(i)[dim] > shape[dim] {
			return false
		}
	}
	return true
}

// Trim cuts each window down to its part within the sample.
func (b Boxes) Trim(shapes tensor.Shapes) {
	for i := range shapes.Len() {
		anchor, size := b.Anchors.At(i), b.Shapes.At(i)
		for dim, extent := range shapes.At(i) {
			start, end := min(max(anchor[dim], 0), extent), min(max(anchor[dim]+size[dim], 0), extent)
			anchor[dim], size[dim] = start, end-start
		}
	}
}

// RequireInside fails the samples whose windows reach outside them.
func (b Boxes) RequireInside(ctx *op.Context, shapes tensor.Shapes) error {
	return EachSample(ctx, shapes.Len(), func(i int) error {
		if b.Inside(i, shapes.At(i)) {
			return nil
		}
		return fmt.Errorf("the window of shape %v at %v is out of bounds of the sample of shape %v",
			b.Shapes.At(i), b.Anchors.At(i), shapes.At(i))
	})
}

// EachSample fails the samples for which work returns an error, and then returns op.ErrSamples.
func EachSample(ctx *op.Context, count int, work func(i int) error) (err error) {
	for i := range count {
		if cause := work(i); cause != nil {
			ctx.Fail(i, cause)
			err = op.ErrSamples
		}
	}
	return err
}

// imageRegions turns the windows of HWC images into regions.
func imageRegions(ctx *op.Context, boxes Boxes, shapes tensor.Shapes) ([]op.Region, error) {
	if err := boxes.RequireInside(ctx, shapes); err != nil {
		return nil, err
	}
	regions := make([]op.Region, shapes.Len())
	return regions, EachSample(ctx, len(regions), func(i int) error {
		anchor, size := boxes.Anchors.At(i), boxes.Shapes.At(i)
		if size[2] != shapes.At(i)[2] {
			return fmt.Errorf("the window takes %d of %d channels, but only height and width can be cut",
				size[2], shapes.At(i)[2])
		}
		regions[i] = op.Region{Y: anchor[0], X: anchor[1], Height: size[0], Width: size[1]}
		return nil
	})
}

// single rounds a number as DALI stores it, which decides where halfway windows fall.
func single(number float64) float64 { return float64(float32(number)) }
