// Package boxes has the operators on bounding boxes, points and windows. They work on the host
// whatever their device.
package boxes

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/internal/device"
)

// box is a range on x, y and z. A flat one has the range 0 to 1 on z.
type box struct{ low, high [3]float32 }

var unitBox = box{high: [3]float32{1, 1, 1}}

func (b *box) volume() float32 {
	return (b.high[0] - b.low[0]) * (b.high[1] - b.low[1]) * (b.high[2] - b.low[2])
}

func (b *box) sharedVolume(other *box) float32 {
	volume := float32(1)
	for axis := range b.low {
		extent := min(b.high[axis], other.high[axis]) - max(b.low[axis], other.low[axis])
		if extent <= 0 {
			return 0
		}
		volume *= extent
	}
	return volume
}

// format is the order of a box's numbers.
type format struct {
	axes int
	// places has the index of each axis's start, and of its end or its size.
	places [2][3]int
	sized  bool
}

// parseFormat reads a layout such as "xyXY" or "zyxDHW".
func parseFormat(layout string) (format, error) {
	f := format{axes: len(layout) / 2, sized: strings.Contains(layout, "W")}
	letters := [2]string{"xyz", "XYZ"}
	if f.sized {
		letters[1] = "WHD"
	}
	valid := len(layout) == 4 || len(layout) == 6
	for k := 0; valid && k < len(layout); k++ {
		place := strings.IndexByte(layout, letters[k%2][k/2])
		f.places[k%2][k/2], valid = place, place >= 0
	}
	if !valid {
		return f, op.BadArg("bbox_layout", "must have the letters of xyXY, xyWH, xyzXYZ or xyzWHD in any order, not %q", layout)
	}
	return f, nil
}

// plainFormat is the starts, and then the ends or the sizes.
func plainFormat(axes int, sized bool) format {
	return format{axes, [2][3]int{{0, 1, 2}, {axes, axes + 1, axes + 2}}, sized}
}

func (f format) read(numbers []float64) box {
	b := unitBox
	for axis := range f.axes {
		b.low[axis], b.high[axis] = float32(numbers[f.places[0][axis]]), float32(numbers[f.places[1][axis]])
		if f.sized {
			b.high[axis] += b.low[axis]
		}
	}
	return b
}

func (f format) write(to []float32, b box) {
	for axis := range f.axes {
		if f.sized {
			b.high[axis] -= b.low[axis]
		}
		to[f.places[0][axis]], to[f.places[1][axis]] = b.low[axis], b.high[axis]
	}
}

func notFinite(number float64) bool { return !(math.Abs(number) <= op.Largest) }

func floats(batch *op.Batch, i int) []float32 {
	return device.Slice[float32](batch.Addrs[i], batch.Shapes.Volume(i))
}

var (
	boxesInput  = op.Input{Name: "boxes", Place: op.OnHost, Doc: "A row of coordinates for each box."}
	labelsInput = op.Input{Name: "labels", Place: op.OnHost, Optional: true, Doc: "An entry or a row for each box."}
)

// readBoxes returns the boxes of the first input. It checks that the second, if any, has a label for each.
func readBoxes(ctx *op.Context, f format) ([][]box, error) {
	input, width, total := ctx.Inputs[0], 2*f.axes, 0
	for i := range ctx.Len() {
		total += input.Shapes.Volume(i) / width
	}
	values, all, samples := op.Numbers(input), make([]box, 0, total), make([][]box, ctx.Len())
	return samples, window.EachSample(ctx, ctx.Len(), func(i int) error {
		numbers, shape, first := values.At(i), input.Shapes.At(i), len(all)
		if len(numbers)%width != 0 || len(numbers) > 0 && len(shape) > 1 && shape[len(shape)-1] != width {
			return fmt.Errorf("the boxes must be rows of %d numbers, but have the shape %v", width, shape)
		}
		for row := range slices.Chunk(numbers, width) {
			if slices.ContainsFunc(row, notFinite) {
				return fmt.Errorf("the box %v is not finite", row)
			}
			all = append(all, f.read(row))
		}
		samples[i] = all[first:len(all):len(all)]
		if len(ctx.Inputs) > 1 {
			if shape := ctx.Inputs[1].Shapes.At(i); len(shape) == 0 || shape[0] != len(samples[i]) {
				return fmt.Errorf("there are %d boxes, but the labels have the shape %v", len(samples[i]), shape)
			}
		}
		return nil
	})
}

// survivors is the boxes that remain of a sample's, with the index that each had.
type survivors struct {
	boxes   []box
	indices []int32
}

// inPlace starts the survivors of a list, which they overwrite.
func inPlace(boxes []box) survivors { return survivors{boxes[:0], make([]int32, 0, len(boxes))} }

func (s *survivors) add(b box, index int) {
	s.boxes, s.indices = append(s.boxes, b), append(s.indices, int32(index))
}

// withRows returns the shapes with as many rows as there are survivors.
func withRows(shapes tensor.Shapes, samples []survivors) tensor.Shapes {
	shapes = shapes.Clone()
	for i, kept := range samples {
		shapes.At(i)[0] = len(kept.boxes)
	}
	return shapes
}

// writeSurvivors returns their boxes, and their labels if the operator has that input.
func writeSurvivors(ctx *op.Context, f format, samples []survivors) ([]*op.Batch, error) {
	width := 2 * f.axes
	boxes, err := ctx.NewBatch(tensor.CPU, tensor.Float32, withRows(tensor.UniformShapes(ctx.Len(), 0, width), samples), "")
	if err != nil {
		return nil, err
	}
	for i, kept := range samples {
		for k, b := range kept.boxes {
			f.write(floats(boxes, i)[k*width:], b)
		}
	}
	if len(ctx.Inputs) == 1 {
		return []*op.Batch{boxes}, nil
	}
	given := ctx.Inputs[1]
	labels, err := ctx.NewBatch(tensor.CPU, given.DType, withRows(given.Shapes, samples), "")
	if err != nil {
		return nil, err
	}
	for i, kept := range samples {
		from, to := given.Bytes(i), labels.Bytes(i)
		size := len(from) / max(given.Shapes.At(i)[0], 1)
		for k, index := range kept.indices {
			copy(to[k*size:], from[int(index)*size:][:size])
		}
	}
	return []*op.Batch{boxes, labels}, nil
}

// maxExtent bounds the sizes of images, which stay exact as float32.
const maxExtent = 1 << 24
