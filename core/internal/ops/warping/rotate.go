package warping

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/spatial"
	"godali/cudaops"
)

func init() {
	angle := op.FrameArg("angle", op.Float, nil, "In degrees: counterclockwise for images, and right-handed about `axis` for volumes.")
	angle.Required = true
	op.Register(op.Schema{
		Name:    "rotate",
		Doc:     "Turns images or volumes about their middle. By default the output is just large enough to hold all of the input.",
		Example: "images = fn.rotate(images, angle=fn.random.uniform(range=(-30, 30)), keep_size=True, fill_value=0)",
		Inputs:  []op.Input{{Name: "input", Doc: affineInputDoc}},
		Outputs: []string{"rotated"},
		Args: append([]op.Arg{
			angle,
			op.FrameArg("axis", op.Floats, nil, "The (x, y, z) direction, of any length but 0, that volumes turn about. Images do not use it."),
			{Name: "keep_size", Type: op.Bool, Default: false, Doc: "Gives the output the input's size, unless `size` is given."},
		}, affineArgs...),
		New: op.Checked(op.Func(rotate), interpolates("interp_type")),
	})
}

// rotation turns by degrees about a direction, by Rodrigues' formula.
func rotation(degrees float64, axis []float64) (matrix, error) {
	var m matrix
	if len(axis) != 3 || axis[0] == 0 && axis[1] == 0 && axis[2] == 0 {
		return m, op.BadArg("axis", "must be 3 numbers, not all 0, to turn a volume; it is %.6v", axis[:min(len(axis), 8)])
	}
	length := math.Hypot(math.Hypot(axis[0], axis[1]), axis[2])
	unit := [3]float64{axis[0] / length, axis[1] / length, axis[2] / length}
	sin, cos := math.Sincos(math.Mod(degrees, 360) * (math.Pi / 180))
	for row := range 3 {
		next, last := (row+1)%3, (row+2)%3
		m[row][row] = unit[row]*unit[row]*(1-cos) + cos
		m[row][next] = unit[row]*unit[next]*(1-cos) - unit[last]*sin
		m[row][last] = unit[row]*unit[last]*(1-cos) + unit[next]*sin
	}
	return m, nil
}

// With rows counted downwards, this axis makes angles counterclockwise.
var towardsViewer = []float64{0, 0, -1}

func rotate(ctx *op.Context) (*op.Batch, error) {
	images, err := spatial.In(ctx.Inputs[0], affineLayouts...)
	if err != nil {
		return nil, err
	}
	frames, err := ctx.Frames(images.Batch)
	if err != nil {
		return nil, err
	}
	args, err := ctx.Finite("angle", "axis")
	if err != nil {
		return nil, err
	}
	turn := func(i, frame int) (matrix, error) {
		if images.Axes == 2 {
			return rotation(args[0].Frame(i, frame)[0], towardsViewer)
		}
		return rotation(args[0].Frame(i, frame)[0], args[1].Frame(i, frame))
	}
	var grow func(i int, size []int) error
	if !ctx.Args.Bool("keep_size") {
		grow = func(i int, size []int) error { return growCanvas(size, i, frames[i], turn) }
	}
	shapes, err := sized(ctx, images, grow)
	if err != nil {
		return nil, err
	}
	return affineSampling(ctx, images).warp(ctx, images, shapes, func(part spatial.Part, to *cudaops.Warping) error {
		forward, err := turn(part.Sample, part.Frame)
		var back matrix
		for row := range 3 {
			back[row][3] = float64(part.Source.Extents[2-row]) / 2
			for column := range 3 {
				back[row][column] = forward[column][row]
				back[row][3] -= back[row][column] * float64(part.Target.Extents[2-column]) / 2
			}
		}
		to.Mapping, to.Matrix = cudaops.Affine, back.single()
		return err
	})
}

// growCanvas makes a size hold each turned frame. An extent stays odd or even with the one that is
// turned nearest to it in most frames, so that small turns do not blur the middle.
func growCanvas(size []int, i, frames int, turn func(i, frame int) (matrix, error)) error {
	const slack = 0.01
	var grown, odd [3]int
	last := len(size) - 1
	for frame := range frames {
		m, err := turn(i, frame)
		if err != nil {
			return err
		}
		for row := range size {
			extent, nearest := 0.0, row
			for column := range size {
				extent += math.Abs(m[row][column]) * float64(size[last-column])
				if math.Abs(m[row][column]) > math.Abs(m[row][nearest])+1e-9 {
					nearest = column
				}
			}
			grown[row], odd[row] = max(grown[row], int(math.Ceil(extent-slack))), odd[row]+size[last-nearest]%2
		}
	}
	for row := range size {
		if size[last-row] = grown[row]; (grown[row]%2 == 1) != (2*odd[row] > frames) {
			size[last-row]++
		}
	}
	return nil
}
