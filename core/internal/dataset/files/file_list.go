package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"godali/core/internal/dataset/storage"
)

// FromFileList reads a text file with a name, and if labelled a label, on each line. Names start
// from root, or from the list's own folder if root is empty.
func FromFileList(store *storage.Store, path, root string, labelled bool) (*List, error) {
	if root == "" {
		root = storage.Folder(path)
	}
	list, err := newList(store, root)
	if err != nil {
		return nil, err
	}
	text, err := store.OpenText(context.Background(), path)
	if err != nil {
		return nil, fmt.Errorf("file_list %w", err)
	}
	defer text.Close()
	err = text.Lines(func(name string) (err error) {
		label := int32(list.Len())
		if labelled {
			if name, label, err = parseLine(name); err != nil {
				return err
			}
		}
		if list.add(label, "", name); list.Len() == linesToEstimateFrom {
			list.reserve(text.Size)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("file_list %w", err)
	}
	if list.Len() == 0 {
		return nil, fmt.Errorf("file_list %q names no files", path)
	}
	return list.finish()
}

const linesToEstimateFrom = 4096

// reserve makes room for a whole text that goes on as it began. Growing hundreds of megabytes
// step by step would take twice the memory.
func (l *List) reserve(textBytes int64) {
	size := int(min(textBytes, 4<<30))
	lines := size / (len(l.names)/l.Len() + 1)
	l.names = append(make([]byte, 0, max(size, len(l.names))), l.names...)
	l.ends, l.labels = slices.Grow(l.ends, lines), slices.Grow(l.labels, lines)
}

func parseLine(line string) (name string, label int32, err error) {
	gap := strings.LastIndexFunc(line, unicode.IsSpace)
	if gap < 0 {
		return "", 0, errors.New("expected a file name, a space and a label")
	}
	digits := strings.TrimSpace(line[gap:])
	value, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return "", 0, fmt.Errorf("the label %.40q is not a 32-bit integer", digits)
	}
	return strings.TrimSpace(line[:gap]), int32(value), nil
}
