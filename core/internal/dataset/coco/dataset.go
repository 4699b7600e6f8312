// Package coco reads annotations in the format of the COCO dataset.
package coco

import "fmt"

// Dataset is images with their objects, ready to be given out.
type Dataset struct{ Images []Image }

// Image is one sample.
type Image struct {
	Name          string
	ID            int64
	Width, Height int
	// Boxes and Labels have an entry for each object.
	Boxes  [][4]float32
	Labels []int32
	// Polygons has an object's number, its first vertex and the one after its last.
	Polygons [][3]int32
	Vertices [][2]float32
	Masks    []Mask
}

// Mask is an object's pixels, as the lengths of alternating runs outside and inside it, column by column.
type Mask struct {
	Object        int32
	Height, Width int
	Runs          []uint32
}

// Options says which objects are kept, and how they are described.
type Options struct {
	// Names chooses the images, in its order. Without it they are all taken, in the order of their ids.
	Names                                     []string
	SizeThreshold                             float32
	LTRB, Ratio, SkipEmpty, Crowds, KeepClass bool
	Polygons, Pixels                          bool
}

// maxPixels bounds a mask.
const maxPixels = 1 << 30

func (m *Image) checkSize() error {
	if m.Width <= 0 || m.Height <= 0 || m.Width > maxPixels/m.Height {
		return fmt.Errorf("the image %q has the width %d and the height %d", m.Name, m.Width, m.Height)
	}
	return nil
}

// clip cuts a box of x, y, width and height to the image, as far as its size is known.
func (m *Image) clip(box [4]float32) [4]float32 {
	for axis, extent := range [2]int{m.Width, m.Height} {
		if box[axis] < 0 {
			box[axis], box[axis+2] = 0, box[axis+2]+box[axis]
		}
		if limit := float32(extent); extent > 0 && box[axis]+box[axis+2] > limit {
			box[axis+2] = limit - box[axis]
		}
	}
	return box
}

// express gives a clipped box the form that the options ask for.
func (m *Image) express(box [4]float32, options *Options) [4]float32 {
	for axis, extent := range [2]float32{float32(m.Width), float32(m.Height)} {
		if options.LTRB {
			box[axis+2] += box[axis]
		}
		if options.Ratio {
			box[axis], box[axis+2], extent = box[axis]/extent, box[axis+2]/extent, 1
		}
		// Rounding must not carry the box past the edge again.
		if extent > 0 && options.LTRB {
			box[axis+2] = min(box[axis+2], extent)
		} else if extent > 0 && box[axis]+box[axis+2] > extent {
			box[axis+2] = extent - box[axis]
		}
	}
	return box
}
