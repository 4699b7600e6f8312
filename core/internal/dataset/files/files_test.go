package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"godali/core/internal/dataset/storage"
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
		list, err := FromFileList(&storage.Store{}, write(t, filepath.Join(t.TempDir(), "list"), text), "", true)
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
		strings.Repeat("x", 1<<17): "line 1: the line is longer than",
	} {
		_, err := FromFileList(&storage.Store{}, write(t, filepath.Join(t.TempDir(), "list"), text), "", true)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
