package files

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Read reads a whole file into the memory that allocate returns for its size. Unless it fails it
// allocates nothing on the Go heap, and it never waits for a pipe or a device. The error is only
// the cause: the caller knows which file it asked for.
func (l *List) Read(index int, allocate func(size int) ([]byte, error)) error {
	fd, err := l.open(index)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var status unix.Stat_t
	if err := unix.Fstat(fd, &status); err != nil {
		return err
	}
	switch status.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		return unix.EISDIR
	default:
		return errors.New("not a regular file")
	}
	rest, err := allocate(int(status.Size))
	if err != nil {
		return err
	}
	for len(rest) > 0 {
		count, err := unix.Read(fd, rest)
		switch {
		case err == unix.EINTR:
		case err != nil:
			return err
		case count == 0:
			return fmt.Errorf("the file ended %d bytes before its size of %d", len(rest), status.Size)
		default:
			rest = rest[count:]
		}
	}
	return nil
}

// open is unix.Open without the copy of the path on the heap.
func (l *List) open(index int) (int, error) {
	var buffer [512]byte
	path := append(l.appendPath(buffer[:0], index), 0)
	const flags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY
	for {
		// The path is absolute, so the folder argument is not looked at.
		fd, _, errno := unix.Syscall(unix.SYS_OPENAT, 0, uintptr(unsafe.Pointer(&path[0])), flags)
		if errno == 0 {
			return int(fd), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}
