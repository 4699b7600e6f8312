// Package spatial is how operators use the primitives that work on whole images and volumes. It
// splits samples into planes, and takes the types that those primitives lack through float32.
package spatial

import (
	"fmt"
	"math"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/cudaops"
)

// Images is a batch whose dimensions are frames and channels, then up to three spatial axes, and
// then perhaps channels.
type Images struct {
	*op.Batch
	// First is the first spatial dimension, and Axes their number.
	First, Axes int
}

// Of finds the spatial axes of a batch. Without a layout, all dimensions are spatial.
func Of(batch *op.Batch) (Images, error) {
	images := Images{batch, 0, batch.Shapes.Rank()}
	inner := strings.TrimLeft(batch.Layout, "FC")
	axes := strings.TrimSuffix(inner, "C")
	if batch.Layout != "" {
		images.First, images.Axes = len(batch.Layout)-len(inner), len(axes)
	}
	if images.Axes < 1 || images.Axes > 3 || strings.ContainsAny(axes, "FC") {
		return images, fmt.Errorf("the input has %d dimensions and the layout %q, but must have 1 to 3 spatial axes, "+
			"with any frames before them and any channels before or after", batch.Shapes.Rank(), batch.Layout)
	}
	return images, images.checkSize(batch.Shapes)
}

// In is Of for a batch that must have one of the layouts, or else is given the first of its rank.
func In(batch *op.Batch, layouts ...string) (Images, error) {
	labelled := *batch
	var err error
	if labelled.Layout, err = op.LayoutOf(batch, layouts...); err != nil {
		return Images{}, err
	}
	return Of(&labelled)
}

// checkSize counts an empty dimension as 1, so that the others are bounded too.
func (m Images) checkSize(shapes tensor.Shapes) error {
	for i := range shapes.Len() {
		elements := 1.0
		for _, extent := range shapes.At(i) {
			elements *= float64(max(extent, 1))
		}
		if elements > cudaops.MaxPlaneElements {
			return fmt.Errorf("a sample of shape %v is too large: it must have under 2^30 elements", shapes.At(i))
		}
	}
	return nil
}

// Size is the spatial extents of sample i.
func (m Images) Size(i int) []int { return m.Shapes.At(i)[m.First : m.First+m.Axes] }

// Frames is the number of frames in sample i, which is 1 unless it is a sequence.
func (m Images) Frames(i int) int {
	if strings.HasPrefix(m.Layout, "F") {
		return m.Shapes.At(i)[0]
	}
	return 1
}

// Planes is the number of planes in sample i.
func (m Images) Planes(i int) int {
	planes := 1
	for _, extent := range m.Shapes.At(i)[:m.First] {
		planes *= extent
	}
	return planes
}

// Plane returns the n-th plane of sample i.
func (m Images) Plane(i, n int) cudaops.Plane {
	plane := cudaops.Plane{Type: m.DType, Extents: [3]int{1, 1, 1}, Channels: 1}
	copy(plane.Extents[3-m.Axes:], m.Size(i))
	if shape := m.Shapes.At(i); len(shape) > m.First+m.Axes {
		plane.Channels = shape[len(shape)-1]
	}
	plane.Addr = m.Addrs[i] + uintptr(n*plane.Elements()*m.DType.Size())
	return plane
}

// Resized returns the shapes with the spatial extents that change leaves in each size.
func (m Images) Resized(ctx *op.Context, change func(i int, size []int) error) (tensor.Shapes, error) {
	shapes := m.Shapes.Clone()
	if err := window.EachSample(ctx, m.Len(), func(i int) error { return change(i, shapes.At(i)[m.First:][:m.Axes]) }); err != nil {
		return shapes, err
	}
	return shapes, m.checkSize(shapes)
}

// Job is an operator's input and output in types that the primitives take.
type Job struct {
	Source, Target Images
	ctx            *op.Context
	dtype          tensor.DType
}

// Part is a plane of a job.
type Part struct {
	// Channel counts the planes of a frame. It is 0 if channels are interleaved.
	Sample, Frame, Channel int
	Source, Target         cudaops.Plane
}

func workingType(dtype tensor.DType) tensor.DType {
	if dtype == tensor.Uint8 {
		return dtype
	}
	return tensor.Float32
}

// Start prepares to compute an output of the given type and shapes.
func (m Images) Start(ctx *op.Context, dtype tensor.DType, shapes tensor.Shapes) (*Job, error) {
	job := &Job{m, m, ctx, dtype}
	var err error
	if job.Source.Batch, err = formula.Converted(ctx, m.Batch, workingType(m.DType)); err != nil {
		return nil, err
	}
	job.Target.Batch, err = ctx.NewBatch(ctx.Device, workingType(dtype), shapes, m.Layout)
	return job, err
}

// Each calls work for every plane that the output has elements in. An error fails the sample.
func (j *Job) Each(work func(Part) error) error {
	return window.EachSample(j.ctx, j.Target.Len(), func(i int) error {
		if j.Target.Shapes.Volume(i) == 0 {
			return nil
		}
		planes := j.Target.Planes(i)
		perFrame := planes / j.Target.Frames(i)
		for n := range planes {
			if err := work(Part{i, n / perFrame, n % perFrame, j.Source.Plane(i, n), j.Target.Plane(i, n)}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Result returns the output, once the target is computed.
func (j *Job) Result() (*op.Batch, error) { return formula.Converted(j.ctx, j.Target.Batch, j.dtype) }

// Nearest returns the value of a type that is nearest to a number.
func Nearest(dtype tensor.DType, number float64) float64 {
	if dtype.IsFloat() {
		return number
	}
	if math.IsNaN(number) {
		return 0
	}
	low, high := dtype.Range()
	return min(max(math.Round(number), float64(low)), float64(high))
}
