package storage

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text is an open text file. Its bytes pass unchanged, unless a byte order mark says that they are
// Unicode: then they come as UTF-8.
type Text struct {
	io.Reader
	io.Closer
	// Size is the bytes in the file, or 0 for a pipe.
	Size int64
	path string
}

// OpenText opens a file or a pipe. Its errors, and those of Lines, start with the quoted path.
func (s *Store) OpenText(ctx context.Context, path string) (*Text, error) {
	contents, size, err := s.openStream(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", path, withoutPath(err))
	}
	return &Text{transform.NewReader(contents, unicode.BOMOverride(transform.Nop)), contents, size, path}, nil
}

func (s *Store) openStream(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	if IsRemote(path) {
		file, err := s.openRemote(ctx, path, Whole)
		return io.NopCloser(NewCursor(file)), file.Size, err
	}
	// Without O_NONBLOCK, opening a pipe that nobody writes to would wait for ever.
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

func withoutPath(err error) error {
	if named := (*fs.PathError)(nil); errors.As(err, &named) {
		return named.Err
	}
	return err
}

// Lines calls take with each line that is not blank, without the spaces around it. The line's
// memory is reused after the call.
func (t *Text) Lines(take func(line string) error) error {
	lines := bufio.NewScanner(t)
	lines.Buffer(make([]byte, bufio.MaxScanTokenSize), bufio.MaxScanTokenSize)
	lines.Split(scanLines)
	number := 1
	for ; lines.Scan(); number++ {
		line := strings.TrimSpace(unsafe.String(unsafe.SliceData(lines.Bytes()), len(lines.Bytes())))
		var err error
		if strings.IndexByte(line, 0) >= 0 {
			err = errors.New("this is not UTF-8 text")
		} else if line != "" {
			err = take(line)
		}
		if err != nil {
			return fmt.Errorf("%q, line %d (%.120q): %w", t.path, number, line, err)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%q, line %d: the line is longer than %d bytes", t.path, number, bufio.MaxScanTokenSize)
	} else if err != nil {
		return fmt.Errorf("%q, line %d: %w", t.path, number, withoutPath(err))
	}
	return nil
}

// ReadLines opens a file, and calls its Lines.
func (s *Store) ReadLines(ctx context.Context, path string, take func(line string) error) error {
	text, err := s.OpenText(ctx, path)
	if err != nil {
		return err
	}
	defer text.Close()
	return text.Lines(take)
}

// ReadIndex is ReadLines for an archive's index, whose lines it cuts at spaces. An empty one is an
// error, as it would hide the archive's samples.
func (s *Store) ReadIndex(ctx context.Context, path string, take func(fields []string) error) error {
	var fields []string
	err := s.ReadLines(ctx, path, func(line string) error {
		fields = slices.AppendSeq(fields[:0], strings.FieldsSeq(line))
		return take(fields)
	})
	if err != nil {
		return fmt.Errorf("index %w", err)
	} else if fields == nil {
		return fmt.Errorf("index %q is empty", path)
	}
	return nil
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
