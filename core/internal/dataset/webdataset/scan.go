package webdataset

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
)

const blockBytes = 512

// Scan finds the samples by reading the archive's headers.
func Scan(file *storage.Cursor, selection *Selection) (*Archive, error) {
	archive, openKey := newArchive(selection), ""
	err := eachFile(file, func(name string, span records.Span) error {
		key, extension, inSample := splitName(name)
		if !inSample {
			return nil
		}
		if key != openKey {
			if openKey != "" {
				if err := archive.endSample(); err != nil {
					return err
				}
			}
			archive.beginSample(key)
			openKey = key
		}
		archive.addMember(extension, span)
		return nil
	})
	if err == nil && openKey != "" {
		err = archive.endSample()
	}
	return archive, err
}

// eachFile visits the regular files of an archive, or of several that were joined with cat.
func eachFile(file *storage.Cursor, visit func(name string, span records.Span) error) error {
	for members, next := tar.NewReader(file), int64(0); ; {
		header, err := members.Next()
		switch {
		case err == io.EOF && file.Position() < next+blockBytes:
			return records.Damaged(next, errors.New("the archive has no end marker, so it was cut short or never closed"))
		case err == io.EOF:
			if next, err = skipZeros(file); err != nil || next == file.Size {
				return err
			}
			members = tar.NewReader(file)
			continue
		case err != nil && next == 0:
			return records.RefuseCompressed(file, records.Damaged(0, fmt.Errorf("this is not a tar archive: %w", err)))
		case err != nil:
			return records.Damaged(next, err)
		}
		span := records.Span{Offset: file.Position(), Size: header.Size}
		if isSparse(header) {
			return fmt.Errorf("the member %q at offset %d is stored sparse: make the archive without --sparse", header.Name, next)
		}
		if header.Typeflag >= tar.TypeLink && header.Typeflag <= tar.TypeFifo {
			span.Size = 0
		}
		if err := file.Holds(span.Offset, span.Size); err != nil {
			return records.Damaged(next, fmt.Errorf("the member %q: %w", header.Name, err))
		}
		if header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeCont {
			if err := visit(header.Name, span); err != nil {
				return err
			}
		}
		next = (span.Offset + span.Size + blockBytes - 1) &^ (blockBytes - 1)
	}
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// skipZeros moves to the next block that is not padding, and returns its offset.
func skipZeros(file *storage.Cursor) (int64, error) {
	offset := file.Position()
	for offset < file.Size {
		block, err := file.Peek(offset, int(min(blockBytes, file.Size-offset)))
		if err != nil {
			return 0, err
		}
		if slices.Max(block) > 0 {
			break
		}
		offset += int64(len(block))
	}
	return file.Seek(offset, io.SeekStart)
}
