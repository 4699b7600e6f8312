package main

import (
	"os"
	"testing"

	"godali/core"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	written, err := os.ReadFile("../../docs/operators.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(written) != reference(core.Operators()) {
		t.Error("docs/operators.md does not match the schemas: run make reference")
	}
}
