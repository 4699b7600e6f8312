package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func describe(list *List) (text string) {
	for i := range list.Len() {
		text += fmt.Sprintf("%s=%d;", list.Name(i), list.Label(i))
	}
	return text
}

func TestFileListsAsUsersSaveThem(t *testing.T) {
	const clean = "a.jpg 4\nmy café 2.jpg -1\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":           clean,
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CR LF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline": strings.TrimSpace(clean),
		"blank rows":      "\n \t\n" + strings.ReplaceAll(clean, "\n", "\n\n"),
		"aligned":         "  a.jpg  \t +04 \nmy café 2.jpg\t-1\t\n",
		"no-break space":  "a.jpg\u00a04\nmy café 2.jpg -1\u00a0\n",
	} {
		list, err := FromFileList(write(t, filepath.Join(t.TempDir(), "list"), text), "")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := describe(list); got != "a.jpg=4;my café 2.jpg=-1;" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestBadFileListsNameTheLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"\n\n":                     "names no files",
		"a.jpg 1\r\n\r\nb.jpg,2":   `line 3 ("b.jpg,2"): expected a file name, a space and a label`,
		"name label\na.jpg 1":      `line 1 ("name label"): the label "label" is not`,
		"a.jpg 1.5":                `the label "1.5" is not`,
		"a.jpg 2147483648":         "not a 32-bit integer",
		"a\x00 1":                  "not UTF-8 text",
		strings.Repeat("x", 1<<17): "line 1: bufio.Scanner: token too long",
	} {
		_, err := FromFileList(write(t, filepath.Join(t.TempDir(), "list"), text), "")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReadGivesTheBytesOrTheCause(t *testing.T) {
	root := t.TempDir()
	long := strings.Repeat("./", 400) + "full"
	write(t, root+"/full", "contents")
	write(t, root+"/empty", "")
	if err := unix.Mkfifo(root+"/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"full": "contents", root + "/full": "contents", long: "contents", "empty": "",
		"pipe": "not a regular file", "/dev/zero": "not a regular file",
		".": "is a directory", "absent": "no such file or directory",
	} {
		list, _ := FromNames(root, []string{name}, nil)
		var got []byte
		err := list.Read(0, func(size int) ([]byte, error) {
			got = make([]byte, size)
			return got, nil
		})
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestReadNoticesAFileThatShrinks(t *testing.T) {
	path := write(t, t.TempDir()+"/file", "contents")
	list, _ := FromNames("", []string{path}, nil)
	err := list.Read(0, func(size int) ([]byte, error) { return make([]byte, size), os.Truncate(path, 3) })
	if err == nil || !strings.Contains(err.Error(), "ended 5 bytes before") {
		t.Errorf("got %v", err)
	}
}

func TestReadDoesNotAllocate(t *testing.T) {
	list, _ := FromNames("", []string{write(t, t.TempDir()+"/file", "contents")}, nil)
	buffer := make([]byte, 8)
	allocations := testing.AllocsPerRun(10, func() {
		if err := list.Read(0, func(int) ([]byte, error) { return buffer, nil }); err != nil {
			t.Error(err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
