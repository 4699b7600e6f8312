// Package tests checks the module as a whole. The black-box tests beside it are in Python.
package tests

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// layers lists the parts of the module from the bottom up. A part imports only from lower layers
// and from within itself.
var layers = [][]string{
	{"core/tensor", "core/internal/rng", "internal/device"},
	{"core/internal/memory"},
	{"core/internal/op"},
	{"core/internal/graph", "core/internal/codec", "core/internal/dataset", "cudaops"},
	{"core/internal/exec", "core/internal/ops"},
	{"core"},
	{"capi", "cmd", "examples", "tests"},
}

// partOf returns the innermost part that holds a folder.
func partOf(folder string) (part string, layer int) {
	for i, parts := range layers {
		for _, candidate := range parts {
			if strings.HasPrefix(folder+"/", candidate+"/") && len(candidate) > len(part) {
				part, layer = candidate, i
			}
		}
	}
	if part == "core" && folder != "core" {
		return "", 0
	}
	return part, layer
}

// Files are parsed rather than built, so that every build tag is covered.
func TestImportsPointOneWay(t *testing.T) {
	checked := 0
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		from, fromLayer := partOf(strings.TrimPrefix(filepath.Dir(path), "../"))
		if from == "" {
			t.Errorf("%s is in no layer", path)
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if folder, ours := strings.CutPrefix(imported, "godali/"); ours {
				checked++
				if to, toLayer := partOf(folder); to != from && toLayer >= fromLayer {
					t.Errorf("%s imports %s, which is not below %s", path, imported, from)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
