// Package files lists datasets that are kept as one file for each sample.
package files

import (
	"context"
	"fmt"
	"strings"
	"unsafe"

	"godali/core/internal/dataset/storage"
)

// List is a sequence of labelled files. It holds all names in one array, which for millions of
// them is half the size of strings and nothing for the garbage collector to scan.
type List struct {
	store  *storage.Store
	root   string
	names  []byte
	ends   []int
	labels []int32
	remote bool
}

func newList(store *storage.Store, root string) (*List, error) {
	root, err := storage.Root(root)
	return &List{store: store, root: root, remote: storage.IsRemote(root)}, err
}

// finish lets the store know of a list that leads to a server.
func (l *List) finish() (*List, error) {
	if l.remote {
		return l, l.store.Connect()
	}
	return l, nil
}

// FromNames lists the given files. There is a label for each, or labels is nil and each is labelled
// with its place in the list.
func FromNames(store *storage.Store, root string, names []string, labels []int32) (*List, error) {
	list, err := newList(store, root)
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
		list.add(label, "", name)
	}
	return list.finish()
}

func (l *List) add(label int32, folder, name string) {
	l.names = append(append(l.names, folder...), name...)
	l.ends = append(l.ends, len(l.names))
	l.labels = append(l.labels, label)
	l.remote = l.remote || storage.IsRemote(name)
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
func (l *List) Path(index int) string { return storage.Join(l.root, l.Name(index)) }

// Open opens a file, for the caller to close.
func (l *List) Open(ctx context.Context, index int, access storage.Access) (storage.File, error) {
	return l.store.Open(ctx, l.root, l.Name(index), access)
}
