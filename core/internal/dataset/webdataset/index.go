package webdataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
)

var errMember = errors.New("expected an extension, an offset that is a multiple of 512, and a size, for each member")

// ReadIndex finds the samples in a file that DALI's wds2idx has written.
func ReadIndex(ctx context.Context, store *storage.Store, path string, selection *Selection) (*Archive, error) {
	archive, named, promised, found := newArchive(selection), false, -1, 0
	err := store.ReadIndex(ctx, path, func(fields []string) (err error) {
		if promised >= 0 {
			found++
			return archive.addIndexed(fields, named)
		}
		if named = fields[0] == "v1.2"; len(fields) == 2 && (named || fields[0] == "v1.1") {
			if promised, err = strconv.Atoi(fields[1]); err == nil && promised >= 0 {
				return nil
			}
		}
		return errors.New(`expected "v1.1" or "v1.2" and the number of samples`)
	})
	switch {
	case err != nil:
		return nil, err
	case found != promised:
		return nil, fmt.Errorf("index %q has %d samples, but its first line says %d", path, found, promised)
	}
	return archive, nil
}

func (a *Archive) addIndexed(fields []string, named bool) error {
	for first := true; len(fields) > 0; first = false {
		if len(fields) < 3 {
			return errMember
		}
		extension, key := fields[0], ""
		offset, offsetErr := strconv.ParseInt(fields[1], 10, 62)
		size, sizeErr := strconv.ParseInt(fields[2], 10, 62)
		if offsetErr != nil || sizeErr != nil || offset <= 0 || offset%blockBytes != 0 || size < 0 {
			return errMember
		}
		if fields = fields[3:]; named {
			// A name may hold spaces, but it ends in its extension.
			words := 1 + slices.IndexFunc(fields, func(word string) bool { return strings.HasSuffix(word, "."+extension) })
			if words == 0 && len(fields) == 0 {
				return errors.New("expected a name after each member's size")
			}
			words = max(words, 1)
			key, fields = strings.TrimSuffix(strings.Join(fields[:words], " "), "."+extension), fields[words:]
		}
		if first {
			a.beginSample(key)
		}
		a.addMember(extension, records.Span{Offset: offset, Size: size})
	}
	return a.endSample()
}
