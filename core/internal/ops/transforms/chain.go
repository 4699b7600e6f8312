package transforms

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
)

// arguments holds a generator's numeric arguments for one sample or frame. An absent one is empty.
type arguments [][]float64

// generator is a kind of transform that follows from arguments.
type generator struct {
	args []op.Arg
	// dimensions checks the arguments, and returns how many dimensions they imply. Those that fit
	// any number return the one that is expected, which is 0 if there is none.
	dimensions func(given arguments, expected int) (int, error)
	// fill turns the identity into the transform.
	fill func(given arguments, to affine) error
}

// chain is the operator that applies its inputs in order, and then a generator's transform if it has one.
type chain struct{ own *generator }

var reverseOrderArg = op.Arg{Name: "reverse_order", Type: op.Bool, Default: false,
	Doc: "Applies the transforms to a point in the opposite order, so that the first input comes last."}

const matricesDoc = "Affine transforms as matrices of N rows and N + 1 columns, or sequences of them."

func register(name, doc, example string, args []op.Arg, build func(op.Args) (*generator, error)) {
	op.Register(op.Schema{
		Name:    "transforms." + name,
		Doc:     doc + " The matrix suits `warp_affine` and the `MT` of `coord_transform`.",
		Example: example,
		Inputs: []op.Input{{Name: "input", Optional: true, Place: op.OnHost,
			Doc: matricesDoc + " They apply to a point before this transform does."}},
		Outputs: []string{"matrices"},
		Args:    append(args, reverseOrderArg),
		New: func(given op.Args) (op.Operator, error) {
			own, err := build(given)
			if err != nil {
				return nil, err
			}
			own.args = slices.DeleteFunc(slices.Clone(args), func(arg op.Arg) bool { return !arg.PerFrame })
			return op.Func(chain{own}.run), nil
		},
	})
}

func init() {
	op.Register(op.Schema{
		Name:    "transforms.combine",
		Doc:     "Gives the affine transform that applies all of its inputs to a point, from the first to the last.",
		Example: "matrices = fn.transforms.combine(rotations, translations)",
		Inputs: []op.Input{
			{Name: "first", Place: op.OnHost, Doc: matricesDoc},
			{Name: "others", Place: op.OnHost, Repeated: true, Doc: "Transforms of the same dimensions."},
		},
		Outputs: []string{"matrices"},
		Args:    []op.Arg{reverseOrderArg},
		New:     op.Checked(op.Func(chain{}.run)),
	})
}

// links is what a chain is made of in one batch.
type links struct {
	own      *generator
	inputs   []*op.Batch
	matrices []op.Values
	values   []op.Values
	given    arguments
}

func (c chain) read(ctx *op.Context) (*links, error) {
	l := &links{own: c.own, inputs: ctx.Inputs}
	for n, input := range ctx.Inputs {
		if rank := input.Shapes.Rank(); rank != 2 && (rank != 3 || !strings.HasPrefix(input.Layout, "F")) {
			return nil, fmt.Errorf("input %d must be matrices, or sequences of them with a layout that starts with F, "+
				"but has %d dimensions and the layout %q", n, rank, input.Layout)
		}
		l.matrices = append(l.matrices, op.Numbers(input))
	}
	if c.own != nil {
		for _, arg := range c.own.args {
			values, err := ctx.Within(arg.Name, -op.Largest, op.Largest)
			if err != nil {
				return nil, err
			}
			l.values = append(l.values, values)
		}
	}
	l.given = make(arguments, len(l.values))
	return l, nil
}

func (l *links) arguments(i, frame int) arguments {
	for n, values := range l.values {
		l.given[n] = values.Frame(i, frame)
	}
	return l.given
}

// sequences reports whether any input or argument has frames.
func (l *links) sequences() bool {
	return slices.ContainsFunc(l.inputs, func(input *op.Batch) bool { return input.Shapes.Rank() == 3 }) ||
		slices.ContainsFunc(l.values, op.Values.PerFrame)
}

// frames returns sample i's number of frames. A single matrix or value serves any number.
func (l *links) frames(i int) (frames int, err error) {
	frames = 1
	agree := func(count int) bool {
		if frames == 1 {
			frames = count
		}
		return count == 1 || count == frames
	}
	for n, input := range l.inputs {
		if shape := input.Shapes.At(i); len(shape) == 3 && !agree(shape[0]) {
			return 0, fmt.Errorf("input %d has %d matrices for the %d frames of sample %d", n, shape[0], frames, i)
		}
	}
	for n, values := range l.values {
		if count := values.FrameCount(i); !agree(count) {
			return 0, op.BadArg(l.own.args[n].Name, "has %d values for the %d frames of sample %d", count, frames, i)
		}
	}
	return frames, nil
}

// dimensions returns those of sample i's transforms. If the number so far is not 0, it must be that.
func (l *links) dimensions(i, frames, soFar int) (int, error) {
	for n, input := range l.inputs {
		shape := input.Shapes.At(i)[input.Shapes.Rank()-2:]
		if soFar == 0 {
			soFar = shape[0]
		}
		if soFar == 0 || shape[0] != soFar || shape[1] != soFar+1 {
			return 0, fmt.Errorf("input %d has a matrix of shape %v for sample %d, "+
				"but all must have the same N rows and N + 1 columns", n, shape, i)
		}
	}
	if l.own != nil && frames > 0 {
		own, err := l.own.dimensions(l.arguments(i, 0), soFar)
		if err != nil {
			return 0, err
		}
		if soFar != 0 && own != soFar {
			return 0, fmt.Errorf("the arguments of sample %d make a transform of %d dimensions, "+
				"but the input or an earlier sample has %d", i, own, soFar)
		}
		if soFar = own; own == 0 {
			return 0, errors.New("the arguments make a transform of no dimensions")
		}
	}
	if soFar > maxDimensions {
		return 0, fmt.Errorf("a transform has at most %d dimensions, not %d", maxDimensions, soFar)
	}
	return soFar, nil
}

// load makes link k of a frame's chain.
func (l *links) load(k, i, frame int, to affine) error {
	if k == len(l.inputs) {
		to.setIdentity()
		return l.own.fill(l.arguments(i, frame), to)
	}
	numbers := l.matrices[k].At(i)
	copy(to.numbers, numbers[frame*len(to.numbers)%len(numbers):])
	return nil
}

func (c chain) run(ctx *op.Context) (*op.Batch, error) {
	l, err := c.read(ctx)
	if err != nil {
		return nil, err
	}
	frames, n := make([]int, ctx.Len()), 0
	for i := range frames {
		if frames[i], err = l.frames(i); err != nil {
			return nil, err
		}
		if n, err = l.dimensions(i, frames[i], n); err != nil {
			return nil, err
		}
	}
	shapes, layout := tensor.UniformShapes(ctx.Len(), n, n+1), ""
	if l.sequences() {
		shapes, layout = shapes.Insert(0, 0), "F**"
		for i, count := range frames {
			shapes.At(i)[0] = count
		}
	}
	output, err := ctx.NewBatch(tensor.CPU, tensor.Float32, shapes, layout)
	if err != nil {
		return nil, err
	}
	return output, l.multiply(output, frames, n, ctx.Args.Bool("reverse_order"))
}

func (l *links) multiply(output *op.Batch, frames []int, n int, reversed bool) error {
	count := len(l.inputs)
	if l.own != nil {
		count++
	}
	product, link, next := newAffine(n), newAffine(n), newAffine(n)
	for i, addr := range output.Addrs {
		to := device.Slice[float32](addr, output.Shapes.Volume(i))
		for frame := range frames[i] {
			for k := range count {
				if err := l.load(k, i, frame, link); err != nil {
					return err
				}
				switch {
				case k == 0:
					copy(next.numbers, link.numbers)
				case reversed:
					next.setProduct(link, product)
				default:
					next.setProduct(product, link)
				}
				product, next = next, product
			}
			for at, number := range product.numbers {
				to[frame*len(product.numbers)+at] = float32(number)
			}
		}
	}
	return nil
}
