// Package files lists and reads datasets that are kept as one file for each sample.
package files

import (
	"fmt"
	"path/filepath"
	"strings"
	"unsafe"
)

// List is a sequence of labelled files. It holds all names in one array, which for millions of
// them is half the size of strings and nothing for the garbage collector to scan.
type List struct {
	// root is absolute and ends in a slash. Relative names start from it.
	root   string
	names  []byte
	ends   []int
	labels []int32
}

// newList fixes the root now, so that a later change of the working directory changes nothing.
func newList(root string) (*List, error) {
	if !filepath.IsAbs(root) {
		// filepath.Abs would drop "link/..", which the system resolves otherwise.
		current, err := filepath.Abs(".")
		if err != nil {
			return nil, err
		}
		root = current + "/" + root
	}
	return &List{root: strings.TrimSuffix(root, "/") + "/"}, nil
}

// FromNames lists the given files. There is a label for each, or labels is nil and each is labelled
// with its place in the list.
func FromNames(root string, names []string, labels []int32) (*List, error) {
	list, err := newList(root)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		if name == "" || strings.ContainsRune(name, 0) {
			return nil, fmt.Errorf("files[%d] is %q, which is not a file name", i, name)
		}
		label := int32(i)
		if labels != nil {
			label = labels[i]
		}
		list.add(label, name)
	}
	return list, nil
}

func (l *List) add(label int32, nameParts ...string) {
	for _, part := range nameParts {
		l.names = append(l.names, part...)
	}
	l.ends = append(l.ends, len(l.names))
	l.labels = append(l.labels, label)
}

// Len is the number of files.
func (l *List) Len() int { return len(l.ends) }

// Label returns the label of a file.
func (l *List) Label(index int) int32 { return l.labels[index] }

// Name returns a file's name as it was listed, without the root. It does not allocate.
func (l *List) Name(index int) string {
	start := 0
	if index > 0 {
		start = l.ends[index-1]
	}
	return unsafe.String(&l.names[start], l.ends[index]-start)
}

// Path returns a file's absolute path.
func (l *List) Path(index int) string { return string(l.appendPath(nil, index)) }

func (l *List) appendPath(path []byte, index int) []byte {
	name := l.Name(index)
	if name[0] != '/' {
		path = append(path, l.root...)
	}
	return append(path, name...)
}
