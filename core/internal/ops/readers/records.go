package readers

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
)

var directArg = op.Arg{Name: "use_o_direct", Type: op.Bool, Default: false, Tuning: true}

// checkPaths checks a list of archives, and that there is an index for each if there is any.
func checkPaths(args op.Args, paths, indexes string) error {
	count := len(args.Strings(paths))
	if count == 0 || slices.Contains(args.Strings(paths), "") {
		return op.BadArg(paths, "must name one or more files")
	}
	if indexes != "" && len(args.Strings(indexes)) != 0 && len(args.Strings(indexes)) != count {
		return op.BadArg(indexes, "has %d files, but %q has %d", len(args.Strings(indexes)), paths, count)
	}
	return nil
}

// recordFormat is a format in which a sample is one stretch of a file.
type recordFormat struct {
	find func(ctx context.Context, number int, file *storage.Cursor) ([]records.Span, error)
	// parse gets a record in memory that outputs may be set to.
	parse func(s *sample, record []byte) error
	// name is by default DALI's, which calls the offset an index.
	name func(file, number int) string
}

func (f recordFormat) open(store *storage.Store, paths []string) (dataset, error) {
	spans := make([][]records.Span, len(paths))
	index, err := records.NewIndex(store, paths, func(ctx context.Context, number int, file *storage.Cursor) (_ int, err error) {
		spans[number], err = f.find(ctx, number, file)
		return len(spans[number]), err
	})
	if err != nil {
		return dataset{}, err
	}
	if index.Len() == 0 {
		return dataset{}, fmt.Errorf("there are no records in %s", describePaths(paths))
	}
	if f.name == nil {
		f.name = func(file, number int) string {
			return paths[file] + " at index " + strconv.FormatInt(spans[file][number].Offset, 10)
		}
	}
	return dataset{
		size: index.Len(),
		name: func(i int) string { return f.name(index.Locate(i)) },
		read: func(s *sample) error {
			file, number := index.Locate(s.index)
			record, err := index.Read(s.wanted, file, spans[file][number], s.allocate)
			if err == nil {
				err = f.parse(s, record)
			}
			if err != nil {
				return cannotReadAt(paths[file], spans[file][number].Offset, err)
			}
			return nil
		},
	}, nil
}

func describePaths(paths []string) string {
	if len(paths) == 1 {
		return paths[0]
	}
	return fmt.Sprintf("%s and the %d files after it", paths[0], len(paths)-1)
}
