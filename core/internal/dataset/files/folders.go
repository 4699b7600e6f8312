package files

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// Filters choose among names with shell patterns. A name passes if it matches any pattern of its
// kind, or if there is none.
type Filters struct {
	Files, Folders []string
	CaseSensitive  bool
}

// FromFolders lists the files that lie directly in root's folders. Folders and files are sorted by
// their bytes, and a file's label is its folder's place among the folders that pass.
func FromFolders(root string, filters Filters) (*List, error) {
	wantFolder, err := matcher(filters.Folders, filters.CaseSensitive)
	if err != nil {
		return nil, fmt.Errorf("dir_filters: %w", err)
	}
	wantFile, err := matcher(filters.Files, filters.CaseSensitive)
	if err != nil {
		return nil, fmt.Errorf("file_filters: %w", err)
	}
	list, err := newList(root)
	if err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(list.root)
	if err != nil {
		return nil, fmt.Errorf("file_root: %w", err)
	}
	var label int32
	for _, folder := range folders {
		if !wantFolder(folder.Name()) || !kindOf(list.root, folder).IsDir() {
			continue
		}
		prefix := folder.Name() + "/"
		parent := list.root + prefix
		entries, err := os.ReadDir(parent)
		if err != nil {
			return nil, fmt.Errorf("file_root: %w", err)
		}
		for _, entry := range entries {
			// A broken link is listed, so that reading it reports the sample that is missing.
			if wantFile(entry.Name()) && kindOf(parent, entry)&^fs.ModeSymlink == 0 {
				list.add(label, prefix, entry.Name())
			}
		}
		label++
	}
	switch {
	case label == 0 && len(filters.Folders) > 0:
		return nil, fmt.Errorf("no folder in file_root %q matches dir_filters %q", root, filters.Folders)
	case label == 0:
		return nil, fmt.Errorf("file_root %q has no folders: put each class's files in a folder of "+
			"its own, or name them with files or file_list", root)
	case list.Len() == 0:
		return nil, fmt.Errorf("no file directly in the %d folders of file_root %q matches file_filters %q",
			label, root, filters.Files)
	}
	return list, nil
}

// kindOf returns the type of an entry, or of what it links to.
func kindOf(parent string, entry fs.DirEntry) fs.FileMode {
	if entry.Type()&fs.ModeSymlink != 0 {
		if target, err := os.Stat(parent + entry.Name()); err == nil {
			return target.Mode().Type()
		}
	}
	return entry.Type()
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
