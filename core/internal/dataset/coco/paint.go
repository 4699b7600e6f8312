package coco

import (
	"fmt"
	"math"
	"slices"
)

// Painter draws masks, and keeps its memory from one image to the next.
type Painter struct {
	// flips is where a shape's runs begin and end, counting pixels column by column.
	flips []int
}

// Paint fills the image's pixels, row by row, with the highest label of the objects there, or with
// 0. A polygon covers the pixels that pycocotools gives it.
func (p *Painter) Paint(image *Image, pixels []int32) error {
	clear(pixels)
	for _, polygon := range image.Polygons {
		vertices := image.Vertices[polygon[1]:polygon[2]]
		p.flips = p.flips[:0]
		for i, vertex := range vertices {
			from, fromOK := toFineGrid(vertex)
			to, toOK := toFineGrid(vertices[(i+1)%len(vertices)])
			if !fromOK || !toOK {
				return fmt.Errorf("a polygon reaches more than %d pixels from the origin", farthestVertex)
			}
			p.trace(image, from, to)
		}
		slices.Sort(p.flips)
		p.fill(image, image.Labels[polygon[0]], pixels)
	}
	for _, mask := range image.Masks {
		end := 0
		p.flips = p.flips[:0]
		for _, run := range mask.Runs {
			end += int(run)
			p.flips = append(p.flips, end)
		}
		if mask.Height != image.Height || mask.Width != image.Width || end > len(pixels) {
			return fmt.Errorf("a mask is %d high and %d wide with %d pixels, but its image is %d by %d",
				mask.Height, mask.Width, end, image.Height, image.Width)
		}
		p.flips = p.flips[:len(p.flips)&^1]
		p.fill(image, image.Labels[mask.Object], pixels)
	}
	return nil
}

// Outlines are traced on a grid this many times finer than the pixels.
const fineness, farthestVertex = 5, 1 << 20

func nearest(value float64) int { return int(value + 0.5) }

func toFineGrid(vertex [2]float32) (point [2]int, ok bool) {
	x, y := float64(vertex[0]), float64(vertex[1])
	return [2]int{nearest(float64(fineness * x)), nearest(float64(fineness * y))}, max(math.Abs(x), math.Abs(y)) <= farthestVertex
}

// trace adds a flip wherever an edge crosses the middle of a column.
func (p *Painter) trace(image *Image, from, to [2]int) {
	along := 0
	if math.Abs(float64(to[0]-from[0])) < math.Abs(float64(to[1]-from[1])) {
		along = 1
	}
	if from[along] > to[along] {
		from, to = to, from
	}
	across, steps := 1-along, to[along]-from[along]
	slope := float64(to[across]-from[across]) / float64(max(steps, 1))
	var point, previous [2]int
	for step := 0; step <= steps; step, previous = step+1, point {
		point[along], point[across] = from[along]+step, nearest(float64(from[across])+float64(slope*float64(step)))
		left := min(point[0], previous[0]) - fineness/2
		if step == 0 || point[0] == previous[0] || left < 0 || left%fineness != 0 || left/fineness >= image.Width {
			continue
		}
		row := (min(point[1], previous[1]) + fineness/2) / fineness
		p.flips = append(p.flips, left/fineness*image.Height+min(max(row, 0), image.Height))
	}
}

func (p *Painter) fill(image *Image, label int32, pixels []int32) {
	if len(p.flips)%2 != 0 {
		p.flips = append(p.flips, len(pixels))
	}
	for run := range slices.Chunk(p.flips, 2) {
		x, y := run[0]/image.Height, run[0]%image.Height
		for range run[1] - run[0] {
			if pixel := &pixels[y*image.Width+x]; label > *pixel || *pixel == 0 {
				*pixel = label
			}
			if y++; y == image.Height {
				x, y = x+1, 0
			}
		}
	}
}
