package storage

import "io"

// Cursor reads a file in small steps through a buffer. The buffer grows while the steps follow
// closely on each other, and stays small while they skip large records.
type Cursor struct {
	File
	buffer         []byte
	from, position int64
	// ahead is the size of the last read, which is between fewest and most.
	fewest, most, ahead int64
}

// NewCursor returns a cursor at the start of a file.
func NewCursor(file File) *Cursor {
	if file.IsRemote() {
		// A request takes as long as a megabyte does.
		return &Cursor{File: file, fewest: 1 << 20, most: 16 << 20}
	}
	return &Cursor{File: file, fewest: 4 << 10, most: 1 << 20}
}

// Peek returns size bytes at offset. They are valid until the next call.
func (c *Cursor) Peek(offset int64, size int) ([]byte, error) {
	if err := c.Holds(offset, int64(size)); err != nil {
		return nil, err
	}
	if end := c.from + int64(len(c.buffer)); offset < c.from || offset+int64(size) > end {
		if c.ahead = min(2*c.ahead, c.most); c.ahead == 0 || offset < c.from || offset > end+c.fewest {
			c.ahead = c.fewest
		}
		count := min(max(c.ahead, int64(size)), c.Size-offset)
		if int64(cap(c.buffer)) < count {
			c.buffer = make([]byte, count)
		}
		c.buffer, c.from = c.buffer[:count], offset
		if err := c.File.Read(c.buffer, offset); err != nil {
			c.buffer = c.buffer[:0]
			return nil, err
		}
	}
	return c.buffer[offset-c.from:][:size], nil
}

// Position is where the next Read starts.
func (c *Cursor) Position() int64 { return c.position }

func (c *Cursor) Read(data []byte) (int, error) {
	if c.position >= c.Size {
		return 0, io.EOF
	}
	if _, err := c.Peek(c.position, 1); err != nil {
		return 0, err
	}
	count := copy(data, c.buffer[c.position-c.from:])
	c.position += int64(count)
	return count, nil
}

// Seek implements io.Seeker.
func (c *Cursor) Seek(offset int64, whence int) (int64, error) {
	c.position = offset + [...]int64{io.SeekStart: 0, io.SeekCurrent: c.position, io.SeekEnd: c.Size}[whence]
	return c.position, nil
}
