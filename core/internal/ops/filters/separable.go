package filters

import (
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
	"godali/core/tensor"
	"godali/cudaops"
)

// maxWindow bounds a separable filter along each axis.
const maxWindow = 8191

// line is a filter along one axis.
type line struct {
	size, anchor int
	// weights is nil for a rank filter.
	weights []float32
}

func centred(weights []float32) line { return line{len(weights), len(weights) / 2, weights} }

// separable filters along each spatial axis in turn, innermost first.
type separable struct {
	statistic cudaops.Statistic
	border    cudaops.Border
	// adds makes the result add to the target, which must be float32.
	adds bool
	// between holds the results of the earlier axes.
	between [2]*op.Batch
}

// run takes each plane's lines from lineOf, whose axis is 0 for depth, 1 for height and 2 for width.
func (s *separable) run(ctx *op.Context, job *spatial.Job, lineOf func(part spatial.Part, axis int) (line, error)) error {
	step, outermost, dtype := *job, 3-job.Source.Axes, job.Source.DType
	if s.statistic == cudaops.WeightedSum {
		dtype = tensor.Float32
	}
	filterings := make([]cudaops.Filtering, 0, job.Source.Len())
	for axis := 2; axis >= outermost; axis-- {
		var err error
		if step.Target = job.Target; axis > outermost {
			if s.between[axis-1] == nil {
				if s.between[axis-1], err = ctx.NewBatch(ctx.Device, dtype, job.Target.Shapes, job.Target.Layout); err != nil {
					return err
				}
			}
			step.Target.Batch = s.between[axis-1]
		}
		var weights []float32
		filterings = filterings[:0]
		err = step.Each(func(part spatial.Part) error {
			line, err := lineOf(part, axis)
			f := cudaops.Filtering{Source: part.Source, Target: part.Target, Window: [3]int{1, 1, 1}, Border: s.border}
			weights, f.Weights = appendWeights(weights, line.weights)
			if f.Window[axis], f.Anchor[axis] = line.size, line.anchor; s.adds && axis == outermost {
				f.Addend = part.Target.Addr
			}
			filterings = append(filterings, f)
			return err
		})
		if err != nil {
			return err
		}
		if err := cudaops.FilterPlanes(ctx.Queue(), s.statistic, filterings, weights); err != nil {
			return err
		}
		step.Source = step.Target
	}
	return nil
}

// appendWeights also returns where the new weights start. They are not repeated if all ends in them.
func appendWeights(all, weights []float32) ([]float32, int) {
	if len(all) < len(weights) || !slices.Equal(all[len(all)-len(weights):], weights) {
		all = append(all, weights...)
	}
	return all, len(all) - len(weights)
}

// framedImages finds the spatial axes of the input, and checks the arguments given per frame.
func framedImages(ctx *op.Context) (spatial.Images, error) {
	if _, err := ctx.Frames(ctx.Inputs[0]); err != nil {
		return spatial.Images{}, err
	}
	return spatial.Of(ctx.Inputs[0])
}
