package op

// Func is an operator that keeps nothing between batches and has one output.
type Func func(ctx *Context) (*Batch, error)

// Run implements Operator.
func (f Func) Run(ctx *Context) ([]*Batch, error) {
	output, err := f(ctx)
	return []*Batch{output}, err
}

// Checked is the Schema.New of an operator that reads its arguments when it runs. The checks see
// them when the user writes the call.
func Checked(operator Operator, checks ...func(Args) error) func(Args) (Operator, error) {
	return func(args Args) (Operator, error) {
		for _, check := range checks {
			if err := check(args); err != nil {
				return nil, err
			}
		}
		return operator, nil
	}
}

// Exclusive is the check that at most one of the arguments is given.
func Exclusive(names ...string) func(Args) error {
	return func(args Args) error {
		_, err := args.OneOf(names...)
		return err
	}
}

// Within returns a numeric argument whose numbers must all lie from low to high, and so not be NaN.
func (c *Context) Within(name string, low, high float64) (Values, error) {
	values := c.Values(name)
	for _, number := range values.numbers {
		if !(number >= low && number <= high) {
			return values, BadArg(name, "must be from %g to %g, not %v", low, high, number)
		}
	}
	return values, nil
}

// Largest bounds the arguments that need only be finite. It is near float32's greatest value.
const Largest = 3e38

// Finite returns numeric arguments, in order, that must all be within Largest.
func (c *Context) Finite(names ...string) (all []Values, err error) {
	all = make([]Values, len(names))
	for n, name := range names {
		if all[n], err = c.Within(name, -Largest, Largest); err != nil {
			return nil, err
		}
	}
	return all, nil
}
