package readers

import (
	"errors"
	"slices"

	"godali/core/internal/dataset/files"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
	"godali/core/tensor"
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

// checkNaming checks the arguments that say which files a reader has.
func checkNaming(args op.Args, filters ...string) error {
	named := args.Has("files") || args.Has("file_list")
	switch {
	case args.Has("files") && args.Has("file_list"):
		return op.BadArg("files", `cannot be used with "file_list"`)
	case args.Has("files") && len(args.Strings("files")) == 0:
		return op.BadArg("files", "is empty")
	case !named && args.String("file_root") == "":
		return errors.New(`one of the arguments "file_root", "file_list" and "files" is required`)
	}
	for _, filter := range filters {
		if named && args.Has(filter) {
			return op.BadArg(filter, `applies to a search of "file_root", not to "files" or "file_list"`)
		}
	}
	return nil
}

func newFile(args op.Args) (op.Operator, error) {
	if err := checkNaming(args, "file_filters", "dir_filters"); err != nil {
		return nil, err
	}
	switch {
	case args.Has("labels") && !args.Has("files"):
		return nil, op.BadArg("labels", `needs "files"`)
	case args.Has("labels") && len(args.Ints("labels")) != len(args.Strings("files")):
		return nil, op.BadArg("labels", "has %d values for %d files", len(args.Ints("labels")), len(args.Strings("files")))
	case len(args.Strings("file_filters")) == 0:
		return nil, op.BadArg("file_filters", `is empty: "*" takes every file`)
	}
	var labels []int32
	for _, label := range args.Ints("labels") {
		if int64(int32(label)) != label {
			return nil, op.BadArg("labels", "must fit in 32 bits, unlike %d", label)
		}
		labels = append(labels, int32(label))
	}
	return declare(args, 2, func(store *storage.Store) (dataset, error) {
		list, err := findLabelled(store, args, labels)
		if err != nil {
			return dataset{}, err
		}
		return dataset{size: list.Len(), name: list.Name, read: func(s *sample) error {
			if err := s.readFile(0, list, s.index); err != nil {
				return err
			}
			return put(s, 1, tensor.Int32, []int32{list.Label(s.index)}, 1)
		}}, nil
	})
}

func findLabelled(store *storage.Store, args op.Args, labels []int32) (*files.List, error) {
	root := args.String("file_root")
	switch {
	case args.Has("files"):
		return files.FromNames(store, root, args.Strings("files"), labels)
	case args.Has("file_list"):
		return files.FromFileList(store, args.String("file_list"), root, true)
	}
	return files.FromFolders(store, root, files.Filters{
		Files:         args.Strings("file_filters"),
		Folders:       args.Strings("dir_filters"),
		CaseSensitive: args.Bool("case_sensitive_filter"),
	})
}
