// Under the race detector, pools drop much of what they get.
//go:build !race

package readers_test

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"os"
	"path/filepath"
	"testing"

	"godali/core"
)

func withChecksum(data []byte) []byte {
	sum := bits.RotateLeft32(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)), -15)
	return binary.LittleEndian.AppendUint32(data, sum+0xa282ead8)
}

// oneSampleDatasets returns the arguments of each reader.
func oneSampleDatasets(t *testing.T) map[string]map[string]any {
	write := func(contents string) string {
		path := filepath.Join(t.TempDir(), "data")
		if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	var archive bytes.Buffer
	members := tar.NewWriter(&archive)
	members.WriteHeader(&tar.Header{Name: "a.jpg", Size: 2000})
	members.Write(make([]byte, 2000))
	members.Close()
	const example = "\x0a\x0c\x0a\x0a\x0a\x01a\x12\x05\x1a\x03\x0a\x01\x05"
	record := append(withChecksum(binary.LittleEndian.AppendUint64(nil, uint64(len(example)))), withChecksum([]byte(example))...)
	array := fmt.Sprintf("\x93NUMPY\x01\x00\x46\x00%-70s123456", "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)}")
	return map[string]map[string]any{
		"readers.file":       {"files": write("contents")},
		"readers.webdataset": {"paths": write(archive.String()), "ext": "jpg"},
		"readers.tfrecord":   {"path": write(string(record)), "features": `{"name": "a", "dtype": "int64", "shape": [1]}`},
		"readers.mxnet":      {"path": write("\x0a\x23\xd7\xce\x1c\x00\x00\x00" + string(make([]byte, 28)))},
		"readers.numpy":      {"files": write(array), "roi_start": 1},
		"readers.coco": {"annotations_file": write(fmt.Sprintf(`{"images": [{"id": 1, "file_name": %q}]}`, write("image"))),
			"image_ids": true, "polygon_masks": true},
	}
}

func TestReadersAllocateForEachBatchAndNotForEachSample(t *testing.T) {
	const batchSize = 2048
	for operator, args := range oneSampleDatasets(t) {
		node, err := core.NewNode(core.Call{Operator: operator, Args: args})
		if err != nil {
			t.Fatal(err)
		}
		pipeline, err := core.New(core.Options{BatchSize: batchSize}, node.Outputs()...)
		if err != nil {
			t.Fatal(err)
		}
		allocations := testing.AllocsPerRun(16, func() {
			batches, err := pipeline.Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for _, batch := range batches {
				batch.Release()
			}
		})
		if allocations > batchSize/4 {
			t.Errorf("%s: %v allocations for %d samples", operator, allocations, batchSize)
		}
		pipeline.Close(t.Context())
	}
}
