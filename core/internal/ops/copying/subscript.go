package copying

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"godali/core/internal/op"
	"godali/core/internal/ops/strided"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	op.Register(op.Schema{
		Name:    "subscript",
		Doc:     "Indexes and slices each sample as NumPy does. Python writes it as `node[...]`.",
		Example: `corner = fn.subscript(images, rows, subscripts=[":#", "::-1", "0"])  # images[:rows, ::-1, 0]`,
		Inputs: []op.Input{anyInput, {Name: "numbers", Optional: true, Repeated: true, Place: op.OnHost,
			Doc: "One integer per sample for each # in the subscripts."}},
		Outputs: []string{"part"},
		Args: []op.Arg{{Name: "subscripts", Type: op.Strings, Required: true,
			Doc: `Each is an index, a slice "start:stop:step", "..." or a new dimension: "+", or "+C" to name it.`}},
		New: newSubscript,
	})
}

// term is a number in a subscript.
type term struct {
	given bool
	value int
	input int // if it is not 0, the input that holds the value
}

type entryKind int

const (
	indexEntry entryKind = iota
	sliceEntry
	newAxisEntry
	ellipsisEntry
)

type entry struct {
	kind  entryKind
	terms [3]term // an index, or start, stop and step
	name  string
}

type subscript []entry

// farthest is beyond any extent, and keeps sums of indexes from overflowing.
const farthest = 1 << 53

func newSubscript(args op.Args) (op.Operator, error) {
	var entries subscript
	inputs, ellipses := 1, 0
	for _, text := range args.Strings("subscripts") {
		parts, e := strings.Split(text, ":"), entry{}
		switch {
		case text == "...":
			e.kind, parts, ellipses = ellipsisEntry, nil, ellipses+1
		case strings.HasPrefix(text, "+") && len(text) <= 2:
			e.kind, e.name, parts = newAxisEntry, text[1:], nil
		case len(parts) > len(e.terms) || text == "":
			return nil, op.BadArg("subscripts", "has the entry %.40q", text)
		case len(parts) > 1:
			e.kind = sliceEntry
		}
		for n, part := range parts {
			value, err := strconv.Atoi(part)
			if e.terms[n] = (term{given: part != "", value: min(max(value, -farthest), farthest)}); part == "#" {
				e.terms[n].input, inputs = inputs, inputs+1
			} else if part != "" && errors.Is(err, strconv.ErrSyntax) {
				return nil, op.BadArg("subscripts", "has the entry %.40q", text)
			}
		}
		entries = append(entries, e)
	}
	if inputs != args.Inputs || ellipses > 1 {
		return nil, op.BadArg("subscripts", `must have a # for each further input, and at most one "..."`)
	}
	return entries, nil
}

// spread returns the entries with one for each dimension of the input, and the output's layout.
func (s subscript) spread(input *op.Batch) (entries []entry, rank int, layout string, err error) {
	missing := input.Shapes.Rank()
	for _, e := range s {
		if e.kind == indexEntry || e.kind == sliceEntry {
			missing--
		}
	}
	if missing < 0 {
		return nil, 0, "", fmt.Errorf("there are %d subscripts for %d dimensions", input.Shapes.Rank()-missing, input.Shapes.Rank())
	}
	whole := slices.Repeat([]entry{{kind: sliceEntry}}, missing)
	if at := slices.IndexFunc(s, func(e entry) bool { return e.kind == ellipsisEntry }); at >= 0 {
		entries = slices.Concat(s[:at], whole, s[at+1:])
	} else {
		entries = slices.Concat(s, whole)
	}
	letters := input.Layout
	for _, e := range entries {
		if e.kind != newAxisEntry && letters != "" {
			e.name, letters = letters[:1], letters[1:]
		}
		if e.kind != indexEntry {
			rank, layout = rank+1, layout+e.name
		}
	}
	if len(layout) != rank {
		layout = ""
	}
	return entries, rank, layout, nil
}

// walk is the indexes that an entry takes from a dimension.
type walk struct{ start, count, step int }

func (e *entry) walk(extent int, valueOf func(term) int) (walk, error) {
	if e.kind == indexEntry {
		index := valueOf(e.terms[0])
		if index < -extent || index >= extent {
			return walk{}, fmt.Errorf("the index %d is out of range for an extent of %d", index, extent)
		}
		return walk{(index + extent) % extent, 1, 1}, nil
	}
	step, ends := 1, [2]int{0, extent}
	if e.terms[2].given {
		if step = valueOf(e.terms[2]); step == 0 {
			return walk{}, errors.New("the step of a slice is 0")
		}
	}
	if step < 0 {
		ends = [2]int{extent - 1, -1}
	}
	low, high := min(ends[0], ends[1]), max(ends[0], ends[1])
	for n, t := range e.terms[:2] {
		if value := valueOf(t); t.given && value < 0 {
			ends[n] = max(value+extent, low)
		} else if t.given {
			ends[n] = min(value, high)
		}
	}
	return walk{ends[0], max((ends[1]-ends[0]+step-cmp.Compare(step, 0))/step, 0), step}, nil
}

func (s subscript) Run(ctx *op.Context) ([]*op.Batch, error) {
	input, numbers := ctx.Inputs[0], make([]op.Values, len(ctx.Inputs))
	entries, rank, layout, err := s.spread(input)
	if err != nil {
		return nil, err
	}
	for n := 1; n < len(numbers); n++ {
		batch := ctx.Inputs[n]
		for i := range batch.Len() {
			if batch.DType.IsFloat() || batch.Shapes.Volume(i) != 1 {
				return nil, fmt.Errorf("a subscript must be one integer, not %v of shape %v", batch.DType, batch.Shapes.At(i))
			}
		}
		numbers[n] = op.Numbers(batch)
	}
	shapes, walks := tensor.NewShapes(input.Len(), rank), make([]walk, 0, input.Len()*input.Shapes.Rank())
	err = window.EachSample(ctx, input.Len(), func(i int) error {
		valueOf := func(t term) int {
			if t.input == 0 {
				return t.value
			}
			return int(min(max(numbers[t.input].Scalar(i), -farthest), farthest))
		}
		extents, shape := input.Shapes.At(i), shapes.At(i)[:0]
		for _, e := range entries {
			if e.kind == newAxisEntry {
				shape = append(shape, 1)
				continue
			}
			taken, err := e.walk(extents[0], valueOf)
			if err != nil {
				return err
			}
			if walks, extents = append(walks, taken), extents[1:]; e.kind == sliceEntry {
				shape = append(shape, taken.count)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if ctx.Device == tensor.CPU && !slices.ContainsFunc(s, func(e entry) bool { return e.kind != indexEntry }) {
		// A row is already dense, and looking one up in a table is common. The GPU copies it, as it
		// could pack an output only sample by sample.
		row := *input
		row.Shapes, row.Layout, row.Addrs = shapes, layout, make([]uintptr, input.Len())
		for i, addr := range input.Addrs {
			rowsBefore := 0
			for dim, extent := range input.Shapes.At(i)[:len(s)] {
				rowsBefore = rowsBefore*extent + walks[i*input.Shapes.Rank()+dim].start
			}
			row.Addrs[i] = addr + uintptr(rowsBefore*row.Size(i))
		}
		return []*op.Batch{&row}, nil
	}
	output, err := strided.Build(ctx, input.DType, shapes, layout, func(copier *cudaops.Copier, i int, target cudaops.View) error {
		source := strided.View(input, i)
		for dim, taken := range walks[i*source.Rank:][:source.Rank] {
			source = source.Slice(dim, taken.start, taken.count, taken.step)
		}
		// The output differs from the source only by dimensions of extent 1.
		copier.Copy(cudaops.Dense(target.Addr, source.Extents[:source.Rank], source.Size), source)
		return nil
	})
	return []*op.Batch{output}, err
}
