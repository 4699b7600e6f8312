package readers

import (
	"context"
	"fmt"
	"unsafe"

	"godali/core/internal/dataset/arrays"
	"godali/core/internal/dataset/coco"
	"godali/core/internal/dataset/files"
	"godali/core/internal/dataset/storage"
	"godali/core/tensor"
	"godali/internal/device"
)

// sample is what a dataset reads one sample into.
type sample struct {
	// wanted ends when the batch is dropped.
	wanted context.Context
	batch  *gathering
	// index is the sample's place in the dataset, and place that in the batch.
	index, place int
	// These are working memory that later samples reuse.
	array   arrays.Reader
	painter coco.Painter
}

// maxSampleBytes is the most that one output of one sample may hold.
const maxSampleBytes = 1 << 36

// allocate returns memory that lives as long as the batch.
func (s *sample) allocate(size int) ([]byte, error) {
	if size > maxSampleBytes {
		return nil, fmt.Errorf("a sample cannot have more than %d GiB", maxSampleBytes>>30)
	}
	addr, err := s.batch.arena.Take(size)
	if err != nil {
		return nil, err
	}
	return device.Slice[byte](addr, size), nil
}

// set gives an output a part of what allocate has returned.
func (s *sample) set(output int, dtype tensor.DType, data []byte, shape ...int) {
	v := s.batch.at(s.place, output)
	v.data, v.dtype, v.shape = data, dtype, append(v.room[:0], shape...)
}

func (s *sample) setBytes(output int, data []byte) { s.set(output, tensor.Uint8, data, len(data)) }

// reserve gives an output memory of its own, for the caller to fill.
func (s *sample) reserve(output int, dtype tensor.DType, shape ...int) ([]byte, error) {
	data, err := s.allocate(arrays.Size(dtype, shape))
	s.set(output, dtype, data, shape...)
	return data, err
}

// put gives an output a copy of some elements.
func put[T any](s *sample, output int, dtype tensor.DType, elements []T, shape ...int) error {
	data, err := s.reserve(output, dtype, shape...)
	copy(as[T](data), elements)
	return err
}

// as views aligned bytes as elements.
func as[T any](data []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(element)))
}

// readAll reads an open file, and closes it.
func (s *sample) readAll(file *storage.File) ([]byte, error) {
	defer file.Close()
	data, err := s.allocate(int(file.Size))
	if err != nil {
		return nil, err
	}
	return data, file.Read(data, 0)
}

// readFile gives an output the contents of a listed file.
func (s *sample) readFile(output int, list *files.List, index int) error {
	var data []byte
	file, err := list.Open(s.wanted, index, storage.Whole)
	if err == nil {
		data, err = s.readAll(&file)
	}
	if err != nil {
		return cannotRead(list.Path(index), err)
	}
	s.setBytes(output, data)
	return nil
}

func cannotRead(path string, cause error) error { return fmt.Errorf("cannot read %s: %w", path, cause) }

func cannotReadAt(path string, offset int64, cause error) error {
	return fmt.Errorf("cannot read %s at offset %d: %w", path, offset, cause)
}
