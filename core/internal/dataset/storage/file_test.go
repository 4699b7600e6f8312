package storage

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// contents returns a file's bytes, or else the error's text.
func contents(t *testing.T, store *Store, root, name string) string {
	file, err := store.Open(t.Context(), root, name, Whole)
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	data := make([]byte, file.Size)
	if err := file.Read(data, 0); err != nil {
		return err.Error()
	}
	return string(data)
}

func TestReadGivesTheBytesOrTheCause(t *testing.T) {
	root := t.TempDir() + "/"
	write(t, root+"full", "contents")
	write(t, root+"empty", "")
	if err := unix.Mkfifo(root+"pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"full": "contents", root + "full": "contents", strings.Repeat("./", 400) + "full": "contents", "empty": "",
		"pipe": "not a regular file", "/dev/zero": "not a regular file",
		".": "is a directory", "absent": "no such file or directory",
	} {
		if got := contents(t, &Store{}, root, name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestReadNoticesAFileThatShrinks(t *testing.T) {
	path := write(t, t.TempDir()+"/file", "contents")
	file, err := new(Store).Open(t.Context(), "", path, Whole)
	if err != nil || os.Truncate(path, 3) != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Read(make([]byte, 8), 0); err == nil || !strings.Contains(err.Error(), "cut short at offset 3") {
		t.Errorf("got %v", err)
	}
}

func TestCursorGivesTheSameBytesInAnyOrder(t *testing.T) {
	random, data := rand.NewChaCha8([32]byte{}), make([]byte, 3<<20)
	random.Read(data)
	cursor, offset := NewCursor(InMemory(data)), 0
	for range 2000 {
		size := int(random.Uint64() % 6000)
		offset = (offset + int(random.Uint64()%9000)) % (len(data) - size)
		if got, err := cursor.Peek(int64(offset), size); err != nil || !bytes.Equal(got, data[offset:][:size]) {
			t.Fatalf("%d bytes at %d differ: %v", size, offset, err)
		}
	}
}
