// Command godali-gen writes the Python package godali.fn from the operators' schemas, or prints their reference.
//
//	go run ./cmd/godali-gen bindings/python/godali
//	go run ./cmd/godali-gen -reference
package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"godali/core"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: godali-gen PACKAGE_FOLDER | -reference")
		os.Exit(2)
	}
	if os.Args[1] == "-reference" {
		fmt.Print(reference(core.Operators()))
		return
	}
	if err := write(filepath.Join(os.Args[1], "fn"), pythonFiles(core.Operators())); err != nil {
		fmt.Fprintln(os.Stderr, "godali-gen:", err)
		os.Exit(1)
	}
}

// write makes the files the folder's only Python files. It leaves alone those that are up to date,
// which a running program may be importing.
func write(folder string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(folder, name)
		if old, _ := os.ReadFile(path); string(old) == text {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if ending := filepath.Ext(name); err == nil && files[name] == "" && (ending == ".py" || ending == ".pyi") {
			return os.Remove(filepath.Join(folder, name))
		}
		return err
	})
}
