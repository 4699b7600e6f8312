// Package storage reads files wherever they lie: on a disk, in S3, or on a web server.
package storage

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// Store is one reader's access to files. The zero value is ready for use, from any goroutine.
type Store struct {
	mu      sync.Mutex
	network atomic.Pointer[network]
	// kept is the descriptors that Close closes.
	kept []int
}

// IsRemote reports whether a path is a URL that a Store reads.
func IsRemote(path string) bool { return isS3(path) || isWeb(path) }

func isS3(path string) bool { return hasScheme(path, "s3://") }

func isWeb(path string) bool { return hasScheme(path, "http://") || hasScheme(path, "https://") }

func hasScheme(path, scheme string) bool {
	return len(path) >= len(scheme) && strings.EqualFold(path[:len(scheme)], scheme)
}

// Root returns a folder in the form that Join takes: absolute, so that a later change of the
// working directory changes nothing, and with a slash at its end.
func Root(folder string) (string, error) {
	if !IsRemote(folder) && !filepath.IsAbs(folder) {
		// filepath.Abs would drop "link/..", which the system resolves otherwise.
		current, err := filepath.Abs(".")
		if err != nil {
			return "", err
		}
		folder = current + "/" + folder
	}
	return strings.TrimSuffix(folder, "/") + "/", nil
}

// Folder returns the folder in which a file lies.
func Folder(path string) string {
	if isWeb(path) {
		path, _, _ = strings.Cut(path, "?")
	}
	folder, _ := filepath.Split(path)
	return folder
}

// Join returns the path of a name that starts from root, unless it is absolute or a URL.
func Join(root, name string) string {
	switch {
	case root == "" || IsRemote(name) || strings.HasPrefix(name, "/"):
		return name
	case isWeb(root):
		return root + (&url.URL{Path: withoutDots(name)}).EscapedPath()
	case isS3(root):
		return root + withoutDots(name)
	}
	return root + name
}

// withoutDots drops the "./" that `find` writes, which to a server would be part of the name.
func withoutDots(name string) string { return strings.TrimPrefix(name, "./") }

// Connect reads the network's settings now, rather than at the first request.
func (s *Store) Connect() error {
	_, err := s.connection()
	return err
}

// Connected reports whether the store has been used for anything remote.
func (s *Store) Connected() bool { return s.network.Load() != nil }

func (s *Store) connection() (*network, error) {
	if existing := s.network.Load(); existing != nil {
		return existing, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.Connected() {
		made, err := newNetwork()
		if err != nil {
			return nil, err
		}
		s.network.Store(made)
	}
	return s.network.Load(), nil
}

// Close frees the store's descriptors and connections. No read may be in progress.
func (s *Store) Close() {
	s.closeKept()
	if s.Connected() {
		s.network.Load().transport.CloseIdleConnections()
	}
}

// Each calls work for every i in [0, count), several at once, and returns the error of the lowest.
// It is for set-up, which has no threads of the pipeline's to run on.
func Each(count int, work func(ctx context.Context, i int) error) error {
	const width = 16
	return each(context.Background(), count, width, work)
}

func each(ctx context.Context, count, width int, work func(ctx context.Context, i int) error) error {
	failures := make([]error, count)
	var next atomic.Int64
	var workers sync.WaitGroup
	run := func(i int) {
		defer func() {
			if cause := recover(); cause != nil {
				failures[i] = fmt.Errorf("internal error in godali: %v", cause)
			}
			if failures[i] != nil {
				next.Store(int64(count))
			}
		}()
		failures[i] = work(ctx, i)
	}
	for range min(count, width) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				run(i)
			}
		})
	}
	workers.Wait()
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}
