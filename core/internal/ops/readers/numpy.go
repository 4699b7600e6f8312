package readers

import (
	"slices"

	"godali/core/internal/dataset/files"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
)

// arrayFileArgs name the files of a reader without labels.
func arrayFileArgs(filter string) []op.Arg {
	return []op.Arg{
		{Name: "file_root", Type: op.String,
			Doc: "The folder to search, with the folders directly in it, or the one that the names of file_list or files start from."},
		{Name: "file_list", Type: op.String,
			Doc: "A text file with a name on each line. Without file_root, names start from this file's folder."},
		{Name: "files", Type: op.Strings, Doc: "The names of the files."},
		{Name: "file_filter", Type: op.String, Default: filter, Doc: "A shell pattern for the files to take when searching file_root."},
	}
}

func init() {
	op.Register(op.Schema{
		Name: "readers.numpy",
		Doc: "Reads arrays from .npy files, of either byte order and either memory order.\n\n" +
			"With a region of interest, little else of a file is read. On the GPU, files are read into " +
			"pinned memory and copied from there.",
		Example: `volumes = fn.readers.numpy(file_root="scans", roi_start=(8, 8, 8), roi_shape=(64, 64, 64))`,
		Outputs: []string{"arrays"},
		Args: slices.Concat(arrayFileArgs("*.npy"), roiArgs, []op.Arg{
			{Name: "cache_header_information", Type: op.Bool, Default: false, Tuning: true},
			{Name: "register_buffers", Type: op.Bool, Default: true, Tuning: true},
			directArg,
		}, sharedArgs),
		New: newNumpy,
	})
}

func findArrayFiles(store *storage.Store, args op.Args) (*files.List, error) {
	root := args.String("file_root")
	switch {
	case args.Has("files"):
		return files.FromNames(store, root, args.Strings("files"), nil)
	case args.Has("file_list"):
		return files.FromFileList(store, args.String("file_list"), root, false)
	}
	return files.FromFolders(store, root, files.Filters{Files: []string{args.String("file_filter")}, CaseSensitive: true, WithRoot: true})
}

func newNumpy(args op.Args) (op.Operator, error) {
	if err := checkNaming(args, "file_filter"); err != nil {
		return nil, err
	}
	region, err := newROI(args)
	if err != nil {
		return nil, err
	}
	access := storage.Whole
	if region.given() {
		access = storage.Pieces
	}
	return declare(args, 1, func(store *storage.Store) (dataset, error) {
		list, err := findArrayFiles(store, args)
		if err != nil {
			return dataset{}, err
		}
		return dataset{size: list.Len(), name: list.Name, bind: func(ctx *op.Context) func(*sample) error {
			bound := region.bind(ctx)
			return func(s *sample) error {
				file, err := list.Open(s.wanted, s.index, access)
				if err == nil {
					defer file.Close()
					err = bound.read(s, &file)
				}
				if err != nil {
					return cannotRead(list.Path(s.index), err)
				}
				return nil
			}
		}}, nil
	})
}
