// Package records indexes datasets whose samples are stretches of a few large files.
package records

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"godali/core/internal/dataset/storage"
)

// Span is where a record lies in its file.
type Span struct{ Offset, Size int64 }

// Index numbers the samples of several files, in their order.
type Index struct {
	*storage.Archives
	// ends is the number of samples in each file and those before it.
	ends []int
}

// NewIndex calls count for each file, several at once, and numbers the samples that it reports.
func NewIndex(store *storage.Store, paths []string,
	count func(ctx context.Context, number int, file *storage.Cursor) (int, error)) (*Index, error) {
	archives, err := store.Archives(paths)
	if err != nil {
		return nil, err
	}
	index := &Index{archives, make([]int, len(paths))}
	err = storage.Each(len(paths), func(ctx context.Context, number int) error {
		file, err := archives.OpenToList(ctx, number)
		if err == nil {
			defer file.Close()
			index.ends[number], err = count(ctx, number, storage.NewCursor(file))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", paths[number], err)
		}
		return nil
	})
	for i := 1; i < len(paths); i++ {
		index.ends[i] += index.ends[i-1]
	}
	return index, err
}

// Len is the number of samples.
func (x *Index) Len() int { return x.ends[len(x.ends)-1] }

// Locate returns the file of a sample, and the sample's number within it.
func (x *Index) Locate(index int) (file, number int) {
	if file = sort.SearchInts(x.ends, index+1); file > 0 {
		index -= x.ends[file-1]
	}
	return file, index
}

// Read reads a span of a file into the memory that allocate returns.
func (x *Index) Read(ctx context.Context, number int, span Span, allocate func(size int) ([]byte, error)) ([]byte, error) {
	file, err := x.Open(ctx, number)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := file.Holds(span.Offset, span.Size); err != nil {
		return nil, err
	}
	data, err := allocate(int(span.Size))
	if err != nil {
		return nil, err
	}
	return data, file.Read(data, span.Offset)
}

// Damaged returns the error for what is wrong at an offset of a file.
func Damaged(offset int64, cause error) error {
	return fmt.Errorf("damaged at offset %d: %w", offset, cause)
}

// RefuseCompressed returns an error for a file that starts as compressed ones do, and otherwise
// the error that reading its start has given.
func RefuseCompressed(file *storage.Cursor, otherwise error) error {
	start, _ := file.Peek(0, int(min(file.Size, 4)))
	for _, magic := range []string{"\x1f\x8b", "\x78\x9c", "\x78\x01", "\x78\xda", "BZh", "\xfd7zX", "\x28\xb5\x2f\xfd"} {
		if len(start) >= len(magic) && string(start[:len(magic)]) == magic {
			return errors.New("the file is compressed, so its samples cannot be read in any order: decompress it first")
		}
	}
	return otherwise
}
