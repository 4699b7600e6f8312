package arrays

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
)

// maxCompression is beyond what any of the methods reaches, so a header cannot ask for memory in vain.
const maxCompression = 4096

// tiling is a compressed image: a table with a row for each tile, which points into a heap.
type tiling struct {
	method          string
	element         int
	riceBlock, word int
	inflater        gzip.Reader
	spare           []byte
}

func newTiling(header cards, element int) (*tiling, error) {
	t := &tiling{method: header.text("ZCMPTYPE"), element: element, riceBlock: 32, word: 4}
	for _, n := range []string{"1", "2"} {
		switch header.text("ZNAME" + n) {
		case "BLOCKSIZE":
			t.riceBlock = header.count("ZVAL"+n, 0)
		case "BYTEPIX":
			t.word = header.count("ZVAL"+n, 0)
		}
	}
	switch {
	case !slices.Contains([]string{"RICE_1", "RICE_ONE", "GZIP_1", "GZIP_2"}, t.method):
		return nil, fmt.Errorf("it is compressed with %.20q, and only RICE_1, GZIP_1 and GZIP_2 can be read", t.method)
	case header.count("TFIELDS", 0) != 1 || header.text("TTYPE1") != "COMPRESSED_DATA" || header.text("ZSCALE") != "":
		return nil, errors.New("its floats were quantised for compression, and only lossless compression can be read")
	case t.method[0] == 'R' && (t.riceBlock < 1 || !slices.Contains([]int{1, 2, 4}, t.word) || element > 4):
		return nil, errors.New("its parameters of Rice compression are impossible")
	}
	return t, nil
}

func (r *Reader) readTiles(file *storage.File, header cards, allocate func(size int) ([]byte, error)) ([]byte, error) {
	rows, rowBytes, pointerBytes := header.count("NAXIS2", -1), header.count("NAXIS1", -1), 8
	if strings.Contains(header.text("TFORM1"), "Q") {
		pointerBytes = 16
	}
	tableBytes := Size(r.DType, r.Shape)
	table, err := r.load(file, r.offset, tableBytes+max(header.count("PCOUNT", 0), 0))
	if err == nil {
		err = r.describe(header, "Z")
	}
	if err != nil {
		return nil, err
	}
	t, err := newTiling(header, r.DType.Size())
	if err != nil {
		return nil, err
	}
	rank, tiles, heapAt := len(r.Shape), 1, header.count("THEAP", tableBytes)
	tile := make([]int, rank)
	for dim, extent := range r.Shape {
		usual := 1
		if dim == rank-1 {
			usual = extent
		}
		tile[dim] = max(header.count("ZTILE"+strconv.Itoa(rank-dim), usual), 1)
		tiles *= (extent + tile[dim] - 1) / tile[dim]
	}
	if rank == 0 || tiles != rows || rowBytes != pointerBytes || tableBytes != rows*rowBytes || heapAt < 0 || heapAt > len(table) ||
		Size(r.DType, r.Shape) > maxCompression*len(table) {
		return nil, records.Damaged(r.offset, errors.New("the table of tiles does not fit the image"))
	}
	image, err := allocate(Size(r.DType, r.Shape))
	var pixels []byte
	for row, heap := 0, table[heapAt:]; err == nil && row < rows; row++ {
		for dim, rest := rank-1, row; dim >= 0; dim-- {
			across := (r.Shape[dim] + tile[dim] - 1) / tile[dim]
			r.Anchor[dim], rest = rest%across*tile[dim], rest/across
			r.Extent[dim] = min(tile[dim], r.Shape[dim]-r.Anchor[dim])
		}
		pointer := table[row*rowBytes:]
		size, at := uint64(binary.BigEndian.Uint32(pointer)), uint64(binary.BigEndian.Uint32(pointer[4:]))
		if pointerBytes == 16 {
			size, at = binary.BigEndian.Uint64(pointer), binary.BigEndian.Uint64(pointer[8:])
		}
		if at > uint64(len(heap)) || size > uint64(len(heap))-at {
			return nil, records.Damaged(r.offset+int64(row*rowBytes), errors.New("a tile lies outside the heap"))
		}
		pixels = slices.Grow(pixels[:0], Size(r.DType, r.Extent))[:Size(r.DType, r.Extent)]
		if err := t.expand(heap[at:][:size], pixels); err != nil {
			return nil, records.Damaged(r.offset+int64(heapAt)+int64(at), err)
		}
		r.placeTile(image, pixels, 0)
	}
	return image, err
}

// placeTile copies a tile to the reader's box of an image, from one dimension on.
func (r *Reader) placeTile(image, tile []byte, dim int) {
	step := len(image) / r.Shape[dim]
	if image = image[r.Anchor[dim]*step:]; dim == len(r.Shape)-1 {
		copy(image, tile)
		return
	}
	for part := range slices.Chunk(tile, len(tile)/r.Extent[dim]) {
		r.placeTile(image[:step], part, dim+1)
		image = image[step:]
	}
}

func (t *tiling) expand(compressed, pixels []byte) error {
	if t.method[0] == 'R' {
		return decodeRice(compressed, pixels, t.element, t.word, t.riceBlock)
	}
	if err := t.inflater.Reset(bytes.NewReader(compressed)); err != nil {
		return err
	}
	t.inflater.Multistream(false)
	if _, err := io.ReadFull(&t.inflater, pixels); err != nil {
		return err
	}
	// Reading on checks the checksum.
	if extra, err := t.inflater.Read(make([]byte, 1)); extra > 0 || err != io.EOF {
		return errors.New("a tile has the wrong size or checksum")
	}
	if t.method == "GZIP_2" {
		// The first bytes of all elements come first, then their second bytes.
		t.spare = append(t.spare[:0], pixels...)
		for place, count := 0, len(pixels)/t.element; place < t.element; place++ {
			scatter(pixels[place:], t.spare[place*count:][:count], 1, t.element)
		}
	}
	swapBytes(pixels, t.element)
	return nil
}
