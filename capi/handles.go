package main

// #include "internal.h"
import "C"

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// All tables draw from one counter, so that no handle is valid in two of them, or twice.
var lastHandle atomic.Uint64

// table holds the objects of one kind that C refers to.
type table[T any] struct {
	kind    string
	mu      sync.Mutex
	objects map[C.uint64_t]*T
}

func newTable[T any](kind string) *table[T] {
	return &table[T]{kind: kind, objects: map[C.uint64_t]*T{}}
}

func (t *table[T]) add(object *T) C.uint64_t {
	id := C.uint64_t(lastHandle.Add(1))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.objects[id] = object
	return id
}

func (t *table[T]) get(id C.uint64_t) (*T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.find(id)
}

func (t *table[T]) remove(id C.uint64_t) (*T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.objects, id)
	return t.find(id)
}

func (t *table[T]) find(id C.uint64_t) (*T, error) {
	if object := t.objects[id]; object != nil {
		return object, nil
	}
	return nil, t.stale(id)
}

func (t *table[T]) stale(id C.uint64_t) error {
	return codedError{fmt.Errorf("%d is not the handle of a %s, or it was released", id, t.kind), C.GODALI_INVALID_HANDLE}
}
