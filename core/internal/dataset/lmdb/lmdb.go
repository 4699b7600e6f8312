// Package lmdb finds the values in an LMDB data file.
//
// It walks the pages itself because liblmdb maps the file and trusts it: a damaged one would end
// the process, and a remote one could not be read at all.
package lmdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
)

// The layout of data format 1 on a 64-bit, little-endian machine.
const (
	pageHeaderBytes, nodeHeaderBytes = 16, 8
	pageFlagsAt, pageLowerAt         = 10, 12
	branchPage, leafPage             = 1, 2
	overflowNode                     = 1

	metaBytes                                        = 152
	magicAt, versionAt, pageSizeAt                   = 16, 20, 40
	depthAt, entriesAt, rootAt, transactionAt        = 94, 120, 128, 144
	magic, version, deepest                          = 0xBEEFC0DE, 1, 32
	smallestPageBytes, largestPageBytes       uint32 = 512, 64 << 10
)

var le = binary.LittleEndian

// Database is the entries of a file's main database, in the order of their keys.
type Database struct {
	Values  []records.Span
	keys    []byte
	keyEnds []int
}

// Key returns the key of an entry.
func (d *Database) Key(entry int) string { return string(d.keys[d.keyEnds[entry]:d.keyEnds[entry+1]]) }

type walk struct {
	Database
	file     *storage.Cursor
	pageSize int64
	// seen keeps a damaged tree from leading to a page twice.
	seen map[uint64]bool
}

// Scan lists the entries of the last committed transaction.
func Scan(file *storage.Cursor) (*Database, error) {
	meta, err := readMeta(file, 0)
	if err != nil {
		return nil, err
	}
	w := walk{Database{keyEnds: []int{0}}, file, int64(le.Uint32(meta[pageSizeAt:])), map[uint64]bool{}}
	other, err := readMeta(file, w.pageSize)
	if err != nil {
		return nil, err
	}
	if le.Uint64(other[transactionAt:]) > le.Uint64(meta[transactionAt:]) {
		meta = other
	}
	entries := le.Uint64(meta[entriesAt:])
	if entries > 0 {
		if err := w.visit(le.Uint64(meta[rootAt:]), min(int(le.Uint16(meta[depthAt:])), deepest)); err != nil {
			return nil, err
		}
	}
	if uint64(len(w.Values)) != entries {
		return nil, records.Damaged(0, fmt.Errorf("the database has %d entries, but its header says %d", len(w.Values), entries))
	}
	return &Database{w.Values, w.keys, w.keyEnds}, nil
}

func readMeta(file *storage.Cursor, offset int64) ([]byte, error) {
	meta, err := file.Peek(offset, metaBytes)
	if err != nil {
		return nil, records.Damaged(offset, err)
	}
	switch size := le.Uint32(meta[pageSizeAt:]); {
	case le.Uint32(meta[magicAt:]) != magic || le.Uint32(meta[versionAt:]) != version:
		return nil, records.Damaged(offset, errors.New("this is not a database that LMDB 0.9 wrote on a 64-bit machine"))
	case size < smallestPageBytes || size > largestPageBytes || bits.OnesCount32(size) != 1:
		return nil, records.Damaged(offset, fmt.Errorf("pages cannot have %d bytes", size))
	}
	return slices.Clone(meta), nil
}

// offsetOf returns where a page starts, or a place past the end of any file.
func (w *walk) offsetOf(page uint64) int64 { return int64(min(page, 1<<44)) * w.pageSize }

func (w *walk) visit(number uint64, depth int) error {
	offset := w.offsetOf(number)
	damaged := func(cause string) error { return records.Damaged(offset, errors.New(cause)) }
	page, err := w.file.Peek(offset, int(w.pageSize))
	if err != nil {
		return records.Damaged(offset, err)
	}
	kind, lower := uint16(leafPage), int(le.Uint16(page[pageLowerAt:]))
	if depth > 1 {
		kind, page = branchPage, slices.Clone(page)
	}
	if w.seen[number] || le.Uint64(page) != number || le.Uint16(page[pageFlagsAt:])&(branchPage|leafPage) != kind || lower > len(page) {
		return damaged("this is not the page that the tree refers to")
	}
	w.seen[number] = true
	for slot := pageHeaderBytes; slot+2 <= lower; slot += 2 {
		at := int(le.Uint16(page[slot:]))
		if at+nodeHeaderBytes > len(page) {
			return damaged("an entry lies outside its page")
		}
		if kind == branchPage {
			err = w.visit(le.Uint64(page[at:])&(1<<48-1), depth-1)
		} else if err = w.addEntry(page[at:], offset+int64(at)); err != nil {
			err = records.Damaged(offset+int64(at), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) addEntry(node []byte, offset int64) error {
	flags, keyEnd := le.Uint16(node[4:]), nodeHeaderBytes+int(le.Uint16(node[6:]))
	value := records.Span{Offset: offset + int64(keyEnd), Size: int64(le.Uint32(node))}
	switch {
	case flags == overflowNode && keyEnd+8 <= len(node):
		value.Offset = w.offsetOf(le.Uint64(node[keyEnd:])) + pageHeaderBytes
	case flags > overflowNode:
		return errors.New("the entry is a named database or has several values, which no dataset of Caffe's has")
	case flags == overflowNode || int64(keyEnd)+value.Size > int64(len(node)):
		return errors.New("an entry lies outside its page")
	}
	w.Values, w.keys = append(w.Values, value), append(w.keys, node[nodeHeaderBytes:keyEnd]...)
	w.keyEnds = append(w.keyEnds, len(w.keys))
	return nil
}
