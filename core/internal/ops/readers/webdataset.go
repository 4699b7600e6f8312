package readers

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/dataset/webdataset"
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name: "readers.webdataset",
		Doc: "Reads samples from tar archives, with one output for each entry of ext.\n\n" +
			"Members that follow each other, and whose names agree up to the first dot, are one sample. " +
			"Hidden files, and members that are not regular files, are in none.",
		Example: `jpegs, labels = fn.readers.webdataset(paths=shards, ext=["jpg;png", "cls"], name="Reader")`,
		Outputs: []string{"members"},
		CPUOnly: true,
		Args: slices.Concat([]op.Arg{
			{Name: "paths", Type: op.Strings, Required: true, Doc: "The archives, which must not be compressed."},
			{Name: "ext", Type: op.Strings, Required: true,
				Doc: "The extension that each output takes, which is all that follows the first dot. " +
					"Semicolons separate alternatives, of which a sample's first member counts."},
			{Name: "index_paths", Type: op.Strings,
				Doc: "An index from wds2idx for each archive. Without them, the archives' headers are read at the start."},
			{Name: "missing_component_behavior", Type: op.String, Default: "",
				Doc: `What a sample without a member for an output does: "empty", the default, leaves that ` +
					`output empty, "skip" leaves the sample out of the dataset, and "error" refuses the dataset.`},
			{Name: "dtypes", Type: op.Ints, Doc: "The element type that each output's bytes are taken for. By default it is UINT8."},
			{Name: "case_sensitive_extensions", Type: op.Bool, Default: true,
				Doc: "Makes ext tell upper case from lower case."},
		}, sharedArgs),
		New: newWebdataset,
	})
}

var missingBehaviours = map[string]webdataset.Missing{
	"": webdataset.LeaveEmpty, "empty": webdataset.LeaveEmpty, "skip": webdataset.Skip, "error": webdataset.Refuse,
}

// outputTypes returns the "dtypes" argument.
func outputTypes(args op.Args, outputs int, absent tensor.DType) (dtypes []tensor.DType, err error) {
	if len(args.Ints("dtypes")) == 0 {
		return slices.Repeat([]tensor.DType{absent}, outputs), nil
	}
	for _, number := range args.Ints("dtypes") {
		if dtype := tensor.DType(number); int64(dtype) != number || dtype.Size() == 0 {
			return nil, op.BadArg("dtypes", "has %d, which is not a data type", number)
		}
		dtypes = append(dtypes, tensor.DType(number))
	}
	if len(dtypes) != outputs {
		return nil, op.BadArg("dtypes", "has %d types for %d outputs", len(dtypes), outputs)
	}
	return dtypes, nil
}

type tarDataset struct {
	args      op.Args
	selection webdataset.Selection
	dtypes    []tensor.DType
	index     *records.Index
	archives  []*webdataset.Archive
}

func newWebdataset(args op.Args) (_ op.Operator, err error) {
	if err := checkPaths(args, "paths", "index_paths"); err != nil {
		return nil, err
	}
	outputs, behaviour := len(args.Strings("ext")), args.String("missing_component_behavior")
	missing, known := missingBehaviours[strings.ToLower(behaviour)]
	if !known {
		return nil, op.BadArg("missing_component_behavior", `must be "empty", "skip" or "error", not %q`, behaviour)
	}
	if outputs == 0 {
		return nil, op.BadArg("ext", "is empty")
	}
	d := tarDataset{args: args, selection: webdataset.Selection{Missing: missing, CaseSensitive: args.Bool("case_sensitive_extensions")}}
	for _, alternatives := range args.Strings("ext") {
		d.selection.Extensions = append(d.selection.Extensions, strings.Split(alternatives, ";"))
	}
	if d.dtypes, err = outputTypes(args, outputs, tensor.Uint8); err != nil {
		return nil, err
	}
	return declare(args, outputs, d.open)
}

func (d tarDataset) open(store *storage.Store) (_ dataset, err error) {
	paths, indexes := d.args.Strings("paths"), d.args.Strings("index_paths")
	d.archives = make([]*webdataset.Archive, len(paths))
	d.index, err = records.NewIndex(store, paths, func(ctx context.Context, number int, file *storage.Cursor) (_ int, err error) {
		if len(indexes) > 0 {
			d.archives[number], err = webdataset.ReadIndex(ctx, store, indexes[number], &d.selection)
		} else {
			d.archives[number], err = webdataset.Scan(file, &d.selection)
		}
		if err != nil {
			return 0, err
		}
		return d.archives[number].Len(), nil
	})
	if err != nil {
		return dataset{}, err
	}
	for output, extension := range d.args.Strings("ext") {
		if !slices.ContainsFunc(d.archives, func(a *webdataset.Archive) bool { return a.Matched[output] }) {
			return dataset{}, fmt.Errorf("no member of %s has the extension %q: the extensions found, which start at "+
				"a name's first dot, are %q", describePaths(paths), extension, d.archives[0].Found())
		}
	}
	if d.index.Len() == 0 {
		return dataset{}, fmt.Errorf("no sample of %s has all of %q", describePaths(paths), d.args.Strings("ext"))
	}
	return dataset{size: d.index.Len(), name: d.name, source: d.source, read: d.read}, nil
}

func (d *tarDataset) name(index int) string {
	for output := range d.dtypes {
		if source := d.source(index, output); source != "" {
			return source
		}
	}
	file, number := d.index.Locate(index)
	return fmt.Sprint(d.index.Names[file], ", sample ", number)
}

func (d *tarDataset) source(index, output int) string {
	file, number := d.index.Locate(index)
	member := d.archives[file].Members(number)[output]
	if member.Offset == 0 {
		return ""
	}
	return d.index.Names[file] + ":" + strconv.FormatInt(member.Offset, 10) + ":" + d.archives[file].Name(number, member)
}

// hull returns the stretch that holds all of a sample's members, if little else lies between them.
func hull(members []webdataset.Member) (_ records.Span, worthIt bool) {
	const bytesBetweenMembers = 8 << 10
	start, end, allowed := int64(math.MaxInt64), int64(0), int64(0)
	for _, member := range members {
		if member.Offset != 0 {
			start, end = min(start, member.Offset), max(end, member.Offset+member.Size)
			allowed += member.Size + bytesBetweenMembers
		}
	}
	return records.Span{Offset: start, Size: end - start}, end > start && end-start <= allowed
}

func (d *tarDataset) read(s *sample) (err error) {
	file, number := d.index.Locate(s.index)
	members := d.archives[file].Members(number)
	var all []byte
	span, together := hull(members)
	if together {
		if all, err = d.index.Read(s.wanted, file, span, s.allocate); err != nil {
			return cannotReadAt(d.index.Names[file], span.Offset, err)
		}
	}
	for output, member := range members {
		var data []byte
		dtype := d.dtypes[output]
		elementBytes := dtype.Size()
		switch {
		case member.Size == 0:
		case member.Size%int64(elementBytes) != 0:
			err = fmt.Errorf("the member %q has %d bytes, which are not a whole number of %v",
				d.archives[file].Name(number, member), member.Size, dtype)
		case together:
			data = all[member.Offset-span.Offset:][:member.Size]
		default:
			data, err = d.index.Read(s.wanted, file, member.Span, s.allocate)
		}
		if err != nil {
			return cannotReadAt(d.index.Names[file], member.Offset, err)
		}
		s.set(output, dtype, data, len(data)/elementBytes)
	}
	return nil
}
