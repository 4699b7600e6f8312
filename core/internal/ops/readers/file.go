package readers

import (
	"errors"
	"fmt"
	"slices"

	"godali/core/internal/dataset/files"
	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/internal/device"
)

func init() {
	op.Register(op.Schema{
		Name: "readers.file",
		Doc: "Reads whole files, and gives each an integer label.\n\n" +
			"The files are those of file_list, those of files, or else those that lie directly in the " +
			"folders of file_root, with one label for each folder in sorted order.",
		Example: `jpegs, labels = fn.readers.file(file_root="train", random_shuffle=True, name="Reader")`,
		Outputs: []string{"contents", "labels"},
		CPUOnly: true,
		Args: slices.Concat([]op.Arg{
			{Name: "file_root", Type: op.String,
				Doc: "The folder of class folders, or the one that the names of file_list or files start from."},
			{Name: "file_list", Type: op.String,
				Doc: "A text file with a name, a space and a label on each line. Without file_root, " +
					"names start from this file's folder."},
			{Name: "files", Type: op.Strings, Doc: "The names of the files."},
			{Name: "labels", Type: op.Ints,
				Doc: "One label for each of files. By default a file's label is its place in that list."},
			{Name: "file_filters", Type: op.Strings, Default: []string{
				"*.jpg", "*.jpeg", "*.png", "*.bmp", "*.tif", "*.tiff", "*.pnm", "*.ppm", "*.pgm", "*.pbm",
				"*.jp2", "*.webp", "*.flac", "*.ogg", "*.wav"},
				Doc: "Shell patterns for the files to take when searching file_root."},
			{Name: "dir_filters", Type: op.Strings,
				Doc: "Shell patterns for the folders to search in file_root. Only those get a label."},
			{Name: "case_sensitive_filter", Type: op.Bool, Default: false,
				Doc: "Makes the patterns tell upper case from lower case."},
		}, sharedArgs),
		New: newFile,
	})
}

// file is the operator before and after Start, which sets the list and the sampler.
type file struct {
	args   op.Args
	labels []int32
	list   *files.List
	sampler
}

func newFile(args op.Args) (op.Operator, error) {
	named := args.Has("files") || args.Has("file_list")
	switch {
	case args.Has("files") && args.Has("file_list"):
		return nil, op.BadArg("files", `cannot be used with "file_list"`)
	case args.Has("labels") && !args.Has("files"):
		return nil, op.BadArg("labels", `needs "files"`)
	case args.Has("labels") && len(args.Ints("labels")) != len(args.Strings("files")):
		return nil, op.BadArg("labels", "has %d values for %d files", len(args.Ints("labels")), len(args.Strings("files")))
	case args.Has("files") && len(args.Strings("files")) == 0:
		return nil, op.BadArg("files", "is empty")
	case !named && args.String("file_root") == "":
		return nil, errors.New(`one of the arguments "file_root", "file_list" and "files" is required`)
	case len(args.Strings("file_filters")) == 0:
		return nil, op.BadArg("file_filters", `is empty: "*" takes every file`)
	}
	for _, filter := range []string{"file_filters", "dir_filters"} {
		if named && args.Has(filter) {
			return nil, op.BadArg(filter, `applies to a search of "file_root", not to "files" or "file_list"`)
		}
	}
	reader := &file{args: args}
	for _, label := range args.Ints("labels") {
		if int64(int32(label)) != label {
			return nil, op.BadArg("labels", "must fit in 32 bits, unlike %d", label)
		}
		reader.labels = append(reader.labels, int32(label))
	}
	return reader, samplingOptions(args).Check()
}

func (f file) Start(env op.Env) (_ op.Operator, err error) {
	if f.list, err = f.find(); err != nil {
		return nil, err
	}
	f.sampler, err = newSampler(f.list.Len(), f.list.Name, f.args, env)
	return &f, err
}

func (f file) find() (*files.List, error) {
	root := f.args.String("file_root")
	switch {
	case f.args.Has("files"):
		return files.FromNames(root, f.args.Strings("files"), f.labels)
	case f.args.Has("file_list"):
		return files.FromFileList(f.args.String("file_list"), root)
	}
	return files.FromFolders(root, files.Filters{
		Files:         f.args.Strings("file_filters"),
		Folders:       f.args.Strings("dir_filters"),
		CaseSensitive: f.args.Bool("case_sensitive_filter"),
	})
}

// filesPerTask is small enough to share a batch of 32 among threads, and large enough to hide the
// cost of handing out work.
const filesPerTask = 4

func (f file) Run(ctx *op.Context) ([]*op.Batch, error) {
	list, indices := f.list, f.indices(ctx)
	labels, err := ctx.NewBatch(tensor.CPU, tensor.Int32, tensor.UniformShapes(ctx.Len(), 1), "")
	if err != nil {
		return nil, err
	}
	contents := &op.Batch{
		DType:  tensor.Uint8,
		Shapes: tensor.NewShapes(ctx.Len(), 1),
		Addrs:  make([]uintptr, ctx.Len()),
		Source: func(i int) string { return list.Name(indices[i]) },
	}
	arena := ctx.NewArena()
	ctx.Parallel(ctx.Len(), filesPerTask, func(from, to int) {
		for i := from; i < to; i++ {
			device.Slice[int32](labels.Addrs[i], 1)[0] = list.Label(indices[i])
			err := list.Read(indices[i], func(size int) (_ []byte, err error) {
				if contents.Addrs[i], err = arena.Take(size); err != nil {
					return nil, err
				}
				contents.Shapes.At(i)[0] = size
				return contents.Bytes(i), nil
			})
			if err != nil {
				ctx.Fail(i, fmt.Errorf("cannot read %s: %w", list.Path(indices[i]), err))
			}
		}
	})
	if ctx.Failed() {
		return nil, op.ErrSamples
	}
	contents.Blocks = arena.Blocks()
	return []*op.Batch{contents, labels}, nil
}
