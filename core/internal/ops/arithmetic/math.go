package arithmetic

import (
	"errors"
	"fmt"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/tensor"
	"godali/cudaops"
)

type operands = []*cudaops.Expr

// rule gives the type that a function's operands are converted to, or tensor.NoType for none.
type rule func(x operands) (tensor.DType, error)

func anyTypes(x operands) (tensor.DType, error) { return commonType(x), nil }
func reals(x operands) (tensor.DType, error)    { return realType(x), nil }
func asGiven(operands) (tensor.DType, error)    { return tensor.NoType, nil }

func numbers(x operands) (tensor.DType, error) {
	if commonType(x) == tensor.Bool {
		return 0, errors.New("the operands cannot all be bool: cast one to a number type")
	}
	return commonType(x), nil
}

func integers(x operands) (tensor.DType, error) {
	if commonType(x).IsFloat() {
		return 0, fmt.Errorf("the operands must be integers or bool, not %v", commonType(x))
	}
	return commonType(x), nil
}

func binary(function cudaops.Function) func(operands) *cudaops.Expr {
	return func(x operands) *cudaops.Expr { return x[0].With(function, x[1]) }
}

func comparison(function cudaops.Function, left, right int) func(operands) *cudaops.Expr {
	return func(x operands) *cudaops.Expr { return compare(function, x[left], x[right]) }
}

func init() {
	const sides = "left right"
	register("add", sides, "Adds, as `left + right` does.", numbers, binary(cudaops.Add))
	register("sub", sides, "Subtracts, as `left - right` does.", numbers, binary(cudaops.Subtract))
	register("mul", sides, "Multiplies, as `left * right` does.", anyTypes, binary(cudaops.Multiply))
	register("fdiv", sides, "Divides in floating point, as `left / right` does.", reals, binary(cudaops.Divide))
	register("div", sides, "Divides, as `left // right` does. Integers are rounded towards zero, and give 0 when "+
		"divided by 0. Floats keep their fraction.", numbers, binary(cudaops.Divide))
	register("pow", "base exponent", "Raises to a power, as `base ** exponent` does. Integers give 0 for a "+
		"negative exponent.", numbers, binary(cudaops.Pow))
	register("fpow", "base exponent", "Raises to a power in floating point.", reals, binary(cudaops.Pow))
	register("atan2", "x y", "Gives the arc tangent of x / y, in the quadrant of their signs.", reals, binary(cudaops.Atan2))
	register("min", sides, "Takes the lesser value.", anyTypes, binary(cudaops.Min))
	register("max", sides, "Takes the greater value.", anyTypes, binary(cudaops.Max))
	register("clamp", "value lo hi", "Limits a value to the range from lo to hi.", anyTypes,
		func(x operands) *cudaops.Expr { return x[2].With(cudaops.Min, x[1].With(cudaops.Max, x[0])) })

	register("bitand", sides, "Gives the bits set in both, as `left & right` does.", integers, binary(cudaops.And))
	register("bitor", sides, "Gives the bits set in either, as `left | right` does.", integers, binary(cudaops.Or))
	register("bitxor", sides, "Gives the bits that differ, as `left ^ right` does.", integers, binary(cudaops.Xor))

	register("eq", sides, "Gives `left == right`.", asGiven, comparison(cudaops.Equal, 0, 1))
	register("neq", sides, "Gives `left != right`.", asGiven,
		func(x operands) *cudaops.Expr { return compare(cudaops.Equal, x[0], x[1]).Not() })
	register("lt", sides, "Gives `left < right`.", asGiven, comparison(cudaops.Less, 0, 1))
	register("leq", sides, "Gives `left <= right`.", asGiven, comparison(cudaops.AtMost, 0, 1))
	register("gt", sides, "Gives `left > right`.", asGiven, comparison(cudaops.Less, 1, 0))
	register("geq", sides, "Gives `left >= right`.", asGiven, comparison(cudaops.AtMost, 1, 0))

	register("minus", "input", "Negates, as `-input` does.", numbers, func(x operands) *cudaops.Expr { return negated(x[0]) })
	register("abs", "input", "Gives the absolute value, in the input's type.", numbers, absolute)
	for name, each := range realFunctions {
		register(name, "input", "Gives "+each.doc+", in floating point.", reals,
			func(x operands) *cudaops.Expr { return x[0].Apply(each.function) })
	}
	register("rsqrt", "input", "Gives 1 over the square root, in floating point.", reals, func(x operands) *cudaops.Expr {
		return cudaops.Float(1).Convert(x[0].Type).With(cudaops.Divide, x[0].Apply(cudaops.Sqrt))
	})
}

var realFunctions = map[string]struct {
	function cudaops.Function
	doc      string
}{
	"fabs": {cudaops.Fabs, "the absolute value"}, "exp": {cudaops.Exp, "e to the power of the input"},
	"floor": {cudaops.Floor, "the input rounded down"}, "ceil": {cudaops.Ceil, "the input rounded up"},
	"sqrt": {cudaops.Sqrt, "the square root"}, "cbrt": {cudaops.Cbrt, "the cube root"},
	"log": {cudaops.Log, "the natural logarithm"}, "log2": {cudaops.Log2, "the logarithm to base 2"},
	"log10": {cudaops.Log10, "the logarithm to base 10"},
	"sin":   {cudaops.Sin, "the sine"}, "cos": {cudaops.Cos, "the cosine"}, "tan": {cudaops.Tan, "the tangent"},
	"asin": {cudaops.Asin, "the arc sine"}, "acos": {cudaops.Acos, "the arc cosine"}, "atan": {cudaops.Atan, "the arc tangent"},
	"sinh": {cudaops.Sinh, "the hyperbolic sine"}, "asinh": {cudaops.Asinh, "the inverse hyperbolic sine"},
	"cosh": {cudaops.Cosh, "the hyperbolic cosine"}, "acosh": {cudaops.Acosh, "the inverse hyperbolic cosine"},
	"tanh": {cudaops.Tanh, "the hyperbolic tangent"}, "atanh": {cudaops.Atanh, "the inverse hyperbolic tangent"},
}

func negated(x *cudaops.Expr) *cudaops.Expr {
	if x.Type.IsFloat() {
		return x.With(cudaops.Multiply, cudaops.Float(-1).Convert(x.Type))
	}
	return cudaops.Integer(x.Type, 0).With(cudaops.Subtract, x)
}

func absolute(x operands) *cudaops.Expr {
	switch {
	case x[0].Type.IsFloat():
		return x[0].Apply(cudaops.Fabs)
	case x[0].Type.IsSigned():
		return x[0].With(cudaops.Max, negated(x[0]))
	}
	return x[0]
}

func register(name, inputs, doc string, typeOf rule, apply func(operands) *cudaops.Expr) {
	schema := op.Schema{Name: "math." + name, Doc: doc, Outputs: []string{"result"},
		Example: fmt.Sprintf("result = godali.math.%s(%s)", name, strings.ReplaceAll(inputs, " ", ", "))}
	for input := range strings.FieldsSeq(inputs) {
		schema.Inputs = append(schema.Inputs, op.Input{Name: input, Doc: "Numbers. Operands broadcast as in NumPy."})
	}
	schema.New = op.Checked(formula.Link(func(ctx *op.Context) (*op.Batch, error) {
		x, shapes := make(operands, len(ctx.Inputs)), make([]tensor.Shapes, len(ctx.Inputs))
		for n, input := range ctx.Inputs {
			x[n], shapes[n] = formula.Of(input), input.Shapes
		}
		dtype, err := typeOf(x)
		if err != nil {
			return nil, err
		}
		for n := 0; n < len(x) && dtype != tensor.NoType; n++ {
			x[n] = widen(x[n], dtype)
		}
		joint, err := formula.Broadcast(ctx, shapes...)
		if err != nil {
			return nil, err
		}
		layout, err := jointLayout(ctx.Inputs, joint.Rank())
		if err != nil {
			return nil, err
		}
		return formula.Result(ctx, apply(x), joint, layout)
	}))
	op.Register(schema)
}

// jointLayout returns the longest layout, which the others must end, if it names all dimensions.
func jointLayout(inputs []*op.Batch, rank int) (layout string, err error) {
	for _, input := range inputs {
		switch {
		case strings.HasSuffix(input.Layout, layout):
			layout = input.Layout
		case !strings.HasSuffix(layout, input.Layout):
			return "", fmt.Errorf("the operands' layouts %q and %q do not match", layout, input.Layout)
		}
	}
	if len(layout) != rank {
		return "", nil
	}
	return layout, nil
}
