package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// File is an open file. It is read with system calls, never mapped, so one that shrinks gives an
// error and not a signal. Its errors are only the cause: the caller knows which file it asked for.
type File struct {
	Size int64

	fd int
	// borrowed files stay open after Close.
	borrowed bool
	// start holds the first bytes, where they are in memory already.
	start  []byte
	remote *object
	ctx    context.Context
}

// Access is how much of a remote file the request that opens it fetches.
type Access int

// The ways to read a file.
const (
	Whole  Access = 1 << 20
	Pieces Access = 16 << 10
)

// Open opens the file that Join(root, name) names. For a local one it allocates nothing on the Go
// heap unless it fails, and it never waits for a pipe or a device.
func (s *Store) Open(ctx context.Context, root, name string, access Access) (File, error) {
	absolute := strings.HasPrefix(name, "/")
	if IsRemote(name) || !absolute && IsRemote(root) {
		return s.openRemote(ctx, Join(root, name), access)
	}
	if absolute {
		root = ""
	}
	fd, err := open(root, name)
	if err != nil {
		return File{}, err
	}
	var status unix.Stat_t
	switch err = unix.Fstat(fd, &status); {
	case err != nil:
	case status.Mode&unix.S_IFMT == unix.S_IFREG:
		return File{Size: status.Size, fd: fd}, nil
	case status.Mode&unix.S_IFMT == unix.S_IFDIR:
		err = unix.EISDIR
	default:
		err = errors.New("not a regular file")
	}
	unix.Close(fd)
	return File{}, err
}

// open is unix.Open without the copy of the path on the heap.
func open(root, name string) (int, error) {
	if strings.IndexByte(name, 0) >= 0 {
		return 0, errors.New("the name holds a null character")
	}
	var buffer [512]byte
	path := append(append(append(buffer[:0], root...), name...), 0)
	const flags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY
	for here := unix.AT_FDCWD; ; {
		fd, _, errno := unix.Syscall(unix.SYS_OPENAT, uintptr(here), uintptr(unsafe.Pointer(&path[0])), flags)
		if errno == 0 {
			return int(fd), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// InMemory returns a file whose contents are data.
func InMemory(data []byte) File { return File{Size: int64(len(data)), start: data, borrowed: true} }

// Close ends the use of the file.
func (f *File) Close() {
	if f.remote == nil && !f.borrowed {
		unix.Close(f.fd)
	}
}

// IsRemote reports whether every read is a request to a server.
func (f *File) IsRemote() bool { return f.remote != nil }

// Holds returns an error unless the file has size bytes at offset. Sizes that come from a file are
// checked with it before memory is set aside for them.
func (f *File) Holds(offset, size int64) error {
	if offset < 0 || size < 0 || size > f.Size-offset {
		return fmt.Errorf("the file is cut short: it has %d bytes, but %d are needed at offset %d", f.Size, size, offset)
	}
	return nil
}

// Read fills data with the bytes at offset.
func (f *File) Read(data []byte, offset int64) error {
	if err := f.Holds(offset, int64(len(data))); err != nil {
		return err
	}
	if offset < int64(len(f.start)) {
		count := copy(data, f.start[offset:])
		data, offset = data[count:], offset+int64(count)
	}
	if f.remote != nil && len(data) > 0 {
		return f.remote.read(f.ctx, data, offset)
	}
	for len(data) > 0 {
		switch count, err := unix.Pread(f.fd, data, offset); {
		case err == unix.EINTR:
		case err != nil:
			return err
		case count == 0:
			return fmt.Errorf("the file was cut short at offset %d, after it was opened with %d bytes", offset, f.Size)
		default:
			data, offset = data[count:], offset+int64(count)
		}
	}
	return nil
}
