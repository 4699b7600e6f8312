package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FromFileList reads a text file with a name and a label on each line. Names start from root, or
// from the list's own folder if root is empty.
func FromFileList(path, root string) (*List, error) {
	if root == "" {
		root, _ = filepath.Split(path)
	}
	list, err := newList(root)
	if err != nil {
		return nil, err
	}
	// Without O_NONBLOCK, opening a pipe that nobody writes to would wait for ever.
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, fmt.Errorf("file_list: %w", err)
	}
	defer file.Close()
	// Growing hundreds of megabytes of names step by step would take twice the memory.
	if info, err := file.Stat(); err == nil {
		list.names = make([]byte, 0, min(info.Size(), 1<<30))
	}
	// Names are bytes, and pass unchanged unless a byte order mark says that they are Unicode.
	lines := bufio.NewScanner(transform.NewReader(file, encoding.BOMOverride(transform.Nop)))
	lines.Split(scanLines)
	number := 1
	for ; lines.Scan(); number++ {
		line := strings.TrimSpace(lines.Text())
		if line == "" {
			continue
		}
		name, label, err := parseLine(line)
		if err != nil {
			return nil, fmt.Errorf("file_list %q, line %d (%.120q): %w", path, number, line, err)
		}
		list.add(label, name)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("file_list %q, line %d: %w", path, number, err)
	}
	if list.Len() == 0 {
		return nil, fmt.Errorf("file_list %q names no files", path)
	}
	return list, nil
}

func parseLine(line string) (name string, label int32, err error) {
	if strings.ContainsRune(line, 0) {
		return "", 0, errors.New("this is not UTF-8 text")
	}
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

// scanLines is bufio.ScanLines for lines that end in LF, CR LF or CR. With CR alone a whole list
// would otherwise pass for one long name.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}
