package transforms

import (
	"errors"
	"math"

	"godali/core/internal/op"
)

func required(arg op.Arg) op.Arg {
	arg.Required = true
	return arg
}

var centerArg = op.FrameArg("center", op.Floats, nil, "The point that stays in place. By default it is the origin.")

func init() {
	register("translation", "Makes the affine transform that moves points.",
		"matrices = fn.transforms.translation(offset=fn.random.uniform(range=(-20, 20), shape=2))",
		[]op.Arg{required(op.FrameArg("offset", op.Floats, nil, "The distance along each axis."))}, translation)
	register("scale", "Makes the affine transform that stretches each axis.",
		"matrices = fn.transforms.scale(scale=(2, 0.5), center=(112, 112))",
		[]op.Arg{
			required(op.FrameArg("scale", op.Floats, nil, "A factor for each axis, or one for all.")),
			centerArg,
			{Name: "ndim", Type: op.Int, Doc: "The number of axes, for a single factor without an input."},
		}, scale)
	register("rotation", "Makes the affine transform that turns the plane, or space about an axis.",
		"matrices = fn.transforms.rotation(angle=fn.random.uniform(range=(-30, 30)), center=(112, 112))",
		[]op.Arg{
			required(op.FrameArg("angle", op.Float, nil, "Degrees. In the plane, 90 turns the x axis into the y axis.")),
			op.FrameArg("axis", op.Floats, nil, "The direction of the axis, of any length but 0. It makes the transform 3D."),
			centerArg,
		}, rotation)
	register("shear", "Makes the affine transform that slants the plane or space.",
		"matrices = fn.transforms.shear(angles=(15, 0))",
		[]op.Arg{
			op.FrameArg("shear", op.Floats, nil, "How far a point moves along one axis for each unit along another: "+
				"xy and yx in the plane, or xy, xz, yx, yz, zx and zy in space."),
			op.FrameArg("angles", op.Floats, nil, "Degrees from -90 to 90, whose tangents stand in for `shear`."),
			centerArg,
		}, shear)
	corner := func(name string, value float64, doc string) op.Arg {
		return op.FrameArg(name, op.Floats, value, doc+" One number serves for all axes.")
	}
	register("crop", "Makes the affine transform that maps one box onto another.",
		"matrices = fn.transforms.crop(from_start=(0.1, 0.2), from_end=(0.8, 0.9))",
		[]op.Arg{
			corner("from_start", 0, "The corner that goes to `to_start`."),
			corner("from_end", 1, "The corner that goes to `to_end`."),
			corner("to_start", 0, "Where `from_start` goes."),
			corner("to_end", 1, "Where `from_end` goes."),
			{Name: "absolute", Type: op.Bool, Default: false,
				Doc: "Swaps a start that lies beyond its end, so that no axis is mirrored."},
		}, crop)
}

func centered(center []float64, n int) (int, error) {
	if len(center) != 0 && len(center) != n {
		return 0, op.BadArg("center", "has %d coordinates for %d dimensions", len(center), n)
	}
	return n, nil
}

// along returns an axis's number from a list that may have one for all.
func along(numbers []float64, axis int) float64 { return numbers[min(axis, len(numbers)-1)] }

func translation(op.Args) (*generator, error) {
	return &generator{
		dimensions: func(given arguments, _ int) (int, error) { return len(given[0]), nil },
		fill: func(given arguments, to affine) error {
			for axis, offset := range given[0] {
				to.row(axis)[to.n] = offset
			}
			return nil
		},
	}, nil
}

func scale(args op.Args) (*generator, error) {
	stated := args.Int("ndim")
	if args.Has("ndim") && (stated < 1 || stated > maxDimensions) {
		return nil, op.BadArg("ndim", "must be from 1 to %d, not %d", maxDimensions, stated)
	}
	return &generator{
		dimensions: func(given arguments, expected int) (int, error) {
			n := len(given[0])
			switch {
			case n != 1 && stated != 0 && n != stated:
				return 0, op.BadArg("scale", "has %d factors for %d dimensions", n, stated)
			case stated != 0:
				n = stated
			case n == 1 && expected != 0:
				n = expected
			case n == 1:
				n = max(len(given[1]), 1)
			}
			return centered(given[1], n)
		},
		fill: func(given arguments, to affine) error {
			for axis := range to.n {
				to.row(axis)[axis] = along(given[0], axis)
			}
			to.keepInPlace(given[1])
			return nil
		},
	}, nil
}

func rotation(args op.Args) (*generator, error) {
	return &generator{
		dimensions: func(given arguments, _ int) (int, error) {
			if !args.Has("axis") {
				return centered(given[2], 2)
			}
			if len(given[1]) != 3 {
				return 0, op.BadArg("axis", "must have 3 numbers, not %d", len(given[1]))
			}
			return centered(given[2], 3)
		},
		fill: func(given arguments, to affine) error {
			axis := [3]float64{0, 0, 1}
			copy(axis[:], given[1])
			length := math.Hypot(math.Hypot(axis[0], axis[1]), axis[2])
			if length == 0 {
				return op.BadArg("axis", "must not be all zeros")
			}
			x, y, z := axis[0]/length, axis[1]/length, axis[2]/length
			sin, cos := math.Sincos(given[0][0] * (math.Pi / 180))
			// Rodrigues' formula. The plane turns about z.
			unit, cross := [3]float64{x, y, z}, [3][3]float64{{0, -z, y}, {z, 0, -x}, {-y, x, 0}}
			for r := range to.n {
				row := to.row(r)
				for c := range to.n {
					row[c] = cos*row[c] + sin*cross[r][c] + (1-cos)*unit[r]*unit[c]
				}
			}
			to.keepInPlace(given[2])
			return nil
		},
	}, nil
}

func shear(args op.Args) (*generator, error) {
	name, err := args.OneOf("shear", "angles")
	if err == nil && name == "" {
		err = errors.New(`one of the arguments "shear" and "angles" is required`)
	}
	index := map[string]int{"shear": 0, "angles": 1}[name]
	return &generator{
		dimensions: func(given arguments, _ int) (int, error) {
			switch len(given[index]) {
			case 2:
				return centered(given[2], 2)
			case 6:
				return centered(given[2], 3)
			}
			return 0, op.BadArg(name, "must have 2 or 6 numbers, not %d", len(given[index]))
		},
		fill: func(given arguments, to affine) error {
			for k, factor := range given[index] {
				if name == "angles" {
					if math.Abs(factor) > 90 {
						return op.BadArg(name, "must be from -90 to 90, not %v", factor)
					}
					factor = math.Tan(factor * (math.Pi / 180))
				}
				r, c := k/(to.n-1), k%(to.n-1)
				if c >= r {
					c++
				}
				to.row(r)[c] = factor
			}
			to.keepInPlace(given[2])
			return nil
		},
	}, err
}

func crop(args op.Args) (*generator, error) {
	names, absolute := [...]string{"from_start", "from_end", "to_start", "to_end"}, args.Bool("absolute")
	corner := func(given arguments, k, axis int) float64 {
		if len(given[k]) == 0 {
			return float64(k % 2)
		}
		// A narrow box magnifies the rounding of its corners, which DALI holds as float32.
		return float64(float32(along(given[k], axis)))
	}
	return &generator{
		dimensions: func(given arguments, expected int) (int, error) {
			n := max(len(given[0]), len(given[1]), len(given[2]), len(given[3]))
			for k, numbers := range given {
				if len(numbers) > 1 && len(numbers) != n {
					return 0, op.BadArg(names[k], "has %d coordinates for %d dimensions", len(numbers), n)
				}
			}
			if n <= 1 {
				n = max(expected, 1)
			}
			return n, nil
		},
		fill: func(given arguments, to affine) error {
			for axis := range to.n {
				fromStart, fromEnd := corner(given, 0, axis), corner(given, 1, axis)
				toStart, toEnd := corner(given, 2, axis), corner(given, 3, axis)
				if fromStart == fromEnd {
					return op.BadArg("from_end", `must differ from "from_start", but both are %v on axis %d`, fromEnd, axis)
				}
				if absolute {
					fromStart, fromEnd = min(fromStart, fromEnd), max(fromStart, fromEnd)
					toStart, toEnd = min(toStart, toEnd), max(toStart, toEnd)
				}
				factor := (toEnd - toStart) / (fromEnd - fromStart)
				to.row(axis)[axis], to.row(axis)[to.n] = factor, toStart-factor*fromStart
			}
			return nil
		},
	}, nil
}
