package storage

import (
	"context"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Archives is files that each hold many samples, and so are worth keeping open: on a network file
// system, opening costs more than reading.
type Archives struct {
	// Names is the paths as the user gave them.
	Names []string
	store *Store
	root  string
	open  []atomic.Pointer[File]
}

// Archives opens nothing yet. Relative names start from today's working directory.
func (s *Store) Archives(names []string) (*Archives, error) {
	root, err := Root("")
	return &Archives{Names: names, store: s, root: root, open: make([]atomic.Pointer[File], len(names))}, err
}

// Open returns archive i, for the caller to close.
func (a *Archives) Open(ctx context.Context, i int) (File, error) {
	if kept := a.open[i].Load(); kept != nil {
		file := *kept
		file.ctx = ctx
		return file, nil
	}
	file, err := a.store.Open(ctx, a.root, a.Names[i], Pieces)
	if err == nil {
		a.keep(i, file)
	}
	return file, err
}

// OpenToList is Open for the start of a pipeline, which may yet fail and so keeps no descriptor.
func (a *Archives) OpenToList(ctx context.Context, i int) (File, error) {
	if IsRemote(a.Names[i]) {
		return a.Open(ctx, i)
	}
	return a.store.Open(ctx, a.root, a.Names[i], Pieces)
}

const (
	// Kept descriptors get high numbers, which leaves the host program those that select() can take.
	firstKeptDescriptor = 1024
	maxKeptDescriptors  = 2048
)

var keptDescriptors atomic.Int64

func (a *Archives) keep(i int, file File) {
	if !file.IsRemote() && keptDescriptors.Load() >= maxKeptDescriptors {
		return
	}
	a.store.mu.Lock()
	defer a.store.mu.Unlock()
	if a.open[i].Load() != nil {
		return
	}
	kept := File{Size: file.Size, remote: file.remote, borrowed: true}
	if file.Size == int64(len(file.start)) {
		kept.start = file.start
	}
	if !file.IsRemote() {
		var err error
		if kept.fd, err = unix.FcntlInt(uintptr(file.fd), unix.F_DUPFD_CLOEXEC, firstKeptDescriptor); err != nil {
			return
		}
		a.store.kept = append(a.store.kept, kept.fd)
		keptDescriptors.Add(1)
	}
	a.open[i].Store(&kept)
}

func (s *Store) closeKept() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, fd := range s.kept {
		unix.Close(fd)
		keptDescriptors.Add(-1)
	}
	s.kept = nil
}
