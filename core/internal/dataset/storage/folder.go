package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Entry is a file or a folder within a folder.
type Entry struct {
	Name     string
	IsFolder bool
}

// List returns the entries of a folder that ends in a slash, sorted by their bytes. Links count as
// what they lead to. A broken one is a file, so that reading it reports the sample that is missing.
func (s *Store) List(ctx context.Context, folder string) (entries []Entry, err error) {
	switch {
	case isS3(folder):
		entries, err = s.listS3(ctx, folder)
		slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	case isWeb(folder):
		err = errors.New("a web server's folders cannot be listed: name the files, in files or file_list")
	default:
		entries, err = listLocal(folder)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", folder, withoutPath(err))
	}
	return entries, nil
}

func listLocal(folder string) ([]Entry, error) {
	found, err := os.ReadDir(folder)
	entries := make([]Entry, 0, len(found))
	for _, entry := range found {
		kind := entry.Type()
		if kind&fs.ModeSymlink != 0 {
			if target, err := os.Stat(folder + entry.Name()); err == nil {
				kind = target.Mode().Type()
			}
		}
		if kind&^(fs.ModeSymlink|fs.ModeDir) == 0 {
			entries = append(entries, Entry{entry.Name(), kind.IsDir()})
		}
	}
	return entries, err
}
