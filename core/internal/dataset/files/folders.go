package files

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"godali/core/internal/dataset/storage"
)

// Filters choose among names with shell patterns. A name passes if it matches any pattern of its
// kind, or if there is none.
type Filters struct {
	Files, Folders []string
	CaseSensitive  bool
	// WithRoot takes the root for one more folder, named ".".
	WithRoot bool
}

// FromFolders lists the files that lie directly in root's folders. Folders and files are sorted by
// their bytes, and a file's label is its folder's place among the folders that pass.
func FromFolders(store *storage.Store, root string, filters Filters) (*List, error) {
	wantFolder, err := matcher(filters.Folders, filters.CaseSensitive)
	if err != nil {
		return nil, fmt.Errorf("dir_filters: %w", err)
	}
	wantFile, err := matcher(filters.Files, filters.CaseSensitive)
	if err != nil {
		return nil, fmt.Errorf("file_filters: %w", err)
	}
	list, err := newList(store, root)
	if err != nil {
		return nil, err
	}
	top, err := store.List(context.Background(), list.root)
	if err != nil {
		return nil, fmt.Errorf("file_root: %w", err)
	}
	var folders []string
	for _, entry := range top {
		if entry.IsFolder && wantFolder(entry.Name) {
			folders = append(folders, entry.Name)
		}
	}
	if filters.WithRoot {
		folders = append(folders, ".")
		slices.Sort(folders)
	}
	// Only so many listings are held at once, as they take far more memory than the list.
	const foldersAtOnce = 128
	var label int32
	for some := range slices.Chunk(folders, foldersAtOnce) {
		listings := make([][]storage.Entry, len(some))
		err := storage.Each(len(some), func(ctx context.Context, i int) (err error) {
			if listings[i] = top; some[i] != "." {
				listings[i], err = store.List(ctx, list.root+some[i]+"/")
			}
			listings[i] = slices.DeleteFunc(listings[i], func(e storage.Entry) bool { return e.IsFolder || !wantFile(e.Name) })
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("file_root: %w", err)
		}
		for i, entries := range listings {
			folder := some[i] + "/"
			for _, entry := range entries {
				list.add(label, folder, entry.Name)
			}
			label++
		}
	}
	switch {
	case label == 0 && len(filters.Folders) > 0:
		return nil, fmt.Errorf("no folder in file_root %q matches dir_filters %q", root, filters.Folders)
	case label == 0:
		return nil, fmt.Errorf("file_root %q has no folders: put each class's files in a folder of "+
			"its own, or name them with files or file_list", root)
	case list.Len() == 0 && filters.WithRoot:
		return nil, fmt.Errorf("no file in file_root %q, or directly in its folders, matches file_filter %q",
			root, filters.Files)
	case list.Len() == 0:
		return nil, fmt.Errorf("no file directly in the %d folders of file_root %q matches file_filters %q",
			label, root, filters.Files)
	}
	return list, nil
}

func matcher(patterns []string, caseSensitive bool) (func(name string) bool, error) {
	fold := strings.ToLower
	if caseSensitive {
		fold = func(text string) string { return text }
	}
	globs := make([]string, len(patterns))
	for i, pattern := range patterns {
		// A shell negates a set with "!", and Go with "^".
		globs[i] = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^").Replace(fold(pattern))
		if _, err := path.Match(globs[i], ""); err != nil {
			return nil, fmt.Errorf("%q: %w", pattern, err)
		}
	}
	return func(name string) bool {
		name = fold(name)
		for _, glob := range globs {
			if matched, _ := path.Match(glob, name); matched {
				return true
			}
		}
		return len(globs) == 0
	}, nil
}
