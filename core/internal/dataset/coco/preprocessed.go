package coco

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"godali/core/internal/dataset/storage"
)

// columns is DALI's folder of preprocessed annotations. Each file but the names is a 32-bit count
// and that many elements.
type columns struct {
	boxes                         [][4]float32
	polygons                      [][3]int32
	vertices                      [][2]float32
	labels, offsets, counts, ids  []int32
	heights, widths, maskObjects  []int32
	polygonOffsets, polygonCounts []int64
	vertexOffsets, vertexCounts   []int64
	maskOffsets, maskCounts       []int64
	coordinates                   []float32
	masks                         []Mask
}

// column is one file of the folder.
type column struct {
	encode func() []byte
	decode func(count int, data []byte) error
}

var errCount = errors.New("its size does not match its count")

func columnOf[T any](elements *[]T) column {
	return column{
		encode: func() []byte {
			data, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, uint32(len(*elements))), binary.LittleEndian, *elements)
			return data
		},
		decode: func(count int, data []byte) error {
			if len(data) != count*binary.Size(new(T)) {
				return errCount
			}
			*elements = make([]T, count)
			_, err := binary.Decode(data, binary.LittleEndian, *elements)
			return err
		},
	}
}

func (c *columns) files(options Options, ids bool) map[string]column {
	files := map[string]column{"boxes.dat": columnOf(&c.coordinates), "labels.dat": columnOf(&c.labels),
		"offsets.dat": columnOf(&c.offsets), "counts.dat": columnOf(&c.counts)}
	if ids {
		files["original_ids.dat"] = columnOf(&c.ids)
	}
	if options.Polygons || options.Pixels {
		files["polygon_data.dat"], files["vertices.dat"] = columnOf(&c.polygons), columnOf(&c.vertices)
		files["polygon_offset.dat"], files["polygons_count.dat"] = columnOf(&c.polygonOffsets), columnOf(&c.polygonCounts)
		files["vertices_offset.dat"], files["vertices_count.dat"] = columnOf(&c.vertexOffsets), columnOf(&c.vertexCounts)
	}
	if options.Pixels {
		files["heights.dat"], files["widths.dat"] = columnOf(&c.heights), columnOf(&c.widths)
		files["masks_offset.dat"], files["mask_count.dat"] = columnOf(&c.maskOffsets), columnOf(&c.maskCounts)
		files["masks_rles_idx.dat"], files["masks_rles.dat"] = columnOf(&c.maskObjects), column{c.encodeMasks, c.decodeMasks}
	}
	return files
}

func (c *columns) encodeMasks() []byte {
	data := binary.LittleEndian.AppendUint32(nil, uint32(len(c.masks)))
	for _, mask := range c.masks {
		data, _ = binary.Append(data, binary.LittleEndian, []int64{int64(mask.Height), int64(mask.Width), int64(len(mask.Runs))})
		data, _ = binary.Append(data, binary.LittleEndian, mask.Runs)
	}
	return data
}

func (c *columns) decodeMasks(count int, data []byte) error {
	for range count {
		var sizes [3]uint64
		used, err := binary.Decode(data, binary.LittleEndian, sizes[:])
		if err != nil || sizes[2] > uint64(len(data)-used)/4 {
			return errCount
		}
		mask := Mask{Height: int(sizes[0]), Width: int(sizes[1]), Runs: make([]uint32, sizes[2])}
		runBytes, _ := binary.Decode(data[used:], binary.LittleEndian, mask.Runs)
		c.masks, data = append(c.masks, mask), data[used+runBytes:]
	}
	return nil
}

// Save writes the dataset to a local folder, as DALI does.
func (d *Dataset) Save(folder string, options Options, ids bool) error {
	var c columns
	var names strings.Builder
	extend := func(offsets, counts *[]int64, offset, count int) {
		*offsets, *counts = append(*offsets, int64(offset)), append(*counts, int64(count))
	}
	for _, image := range d.Images {
		names.WriteString(image.Name + "\n")
		c.offsets, c.counts = append(c.offsets, int32(len(c.labels))), append(c.counts, int32(len(image.Labels)))
		c.labels, c.ids = append(c.labels, image.Labels...), append(c.ids, int32(image.ID))
		c.heights, c.widths = append(c.heights, int32(image.Height)), append(c.widths, int32(image.Width))
		for _, box := range image.Boxes {
			c.coordinates = append(c.coordinates, box[:]...)
		}
		extend(&c.polygonOffsets, &c.polygonCounts, len(c.polygons), len(image.Polygons))
		extend(&c.vertexOffsets, &c.vertexCounts, len(c.vertices), len(image.Vertices))
		extend(&c.maskOffsets, &c.maskCounts, len(c.masks), len(image.Masks))
		c.polygons, c.vertices = append(c.polygons, image.Polygons...), append(c.vertices, image.Vertices...)
		for _, mask := range image.Masks {
			c.masks, c.maskObjects = append(c.masks, mask), append(c.maskObjects, mask.Object)
		}
	}
	err := errors.Join(os.MkdirAll(folder, 0o777), os.WriteFile(filepath.Join(folder, "filenames.dat"), []byte(names.String()), 0o666))
	for name, file := range c.files(options, ids) {
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), file.encode(), 0o666)
		}
	}
	return err
}

// Load reads what Save, or DALI, has written. Of the options, only the kinds of mask count.
func Load(store *storage.Store, folder string, options Options, ids bool) (*Dataset, error) {
	folder = strings.TrimSuffix(folder, "/") + "/"
	var c columns
	d := &Dataset{}
	err := store.ReadLines(context.Background(), folder+"filenames.dat", func(name string) error {
		d.Images = append(d.Images, Image{Name: strings.Clone(name)})
		return nil
	})
	if err != nil {
		return nil, err
	}
	for name, file := range c.files(options, ids) {
		if err := file.load(store, folder+name); err != nil {
			return nil, fmt.Errorf("%q: %w", folder+name, err)
		}
	}
	for at := 0; at+4 <= len(c.coordinates); at += 4 {
		c.boxes = append(c.boxes, [4]float32(c.coordinates[at:]))
	}
	for i := range d.Images {
		if !c.describe(&d.Images[i], i, options, ids) {
			return nil, fmt.Errorf("%q: the files disagree about the image %q", folder, d.Images[i].Name)
		}
	}
	if len(c.counts) != len(d.Images) {
		return nil, fmt.Errorf("%q has the names of %d images, and the objects of %d", folder, len(d.Images), len(c.counts))
	}
	return d, nil
}

func (c column) load(store *storage.Store, path string) error {
	file, err := store.Open(context.Background(), "", path, storage.Whole)
	if err != nil {
		return err
	}
	defer file.Close()
	data := make([]byte, max(file.Size, 4))
	if err := file.Read(data[:file.Size], 0); err != nil {
		return err
	}
	return c.decode(int(binary.LittleEndian.Uint32(data)), data[4:])
}

// stretch returns image i's elements, and clears ok if they do not exist.
func stretch[T any, N int32 | int64](elements []T, offsets, counts []N, i int, ok *bool) []T {
	if i >= min(len(offsets), len(counts)) || min(offsets[i], counts[i]) < 0 || int(counts[i]) > len(elements)-int(offsets[i]) {
		*ok = false
		return nil
	}
	return elements[offsets[i]:][:counts[i]]
}

func (c *columns) describe(image *Image, i int, options Options, ids bool) bool {
	ok := !(ids && i >= len(c.ids) || options.Pixels && i >= min(len(c.heights), len(c.widths)))
	image.Boxes, image.Labels = stretch(c.boxes, c.offsets, c.counts, i, &ok), stretch(c.labels, c.offsets, c.counts, i, &ok)
	isObject := func(number int32) bool { return number >= 0 && int(number) < len(image.Labels) }
	if ok && ids {
		image.ID = int64(c.ids[i])
	}
	if options.Polygons || options.Pixels {
		image.Polygons = stretch(c.polygons, c.polygonOffsets, c.polygonCounts, i, &ok)
		image.Vertices = stretch(c.vertices, c.vertexOffsets, c.vertexCounts, i, &ok)
	}
	for _, polygon := range image.Polygons {
		ok = ok && isObject(polygon[0]) && 0 <= polygon[1] && polygon[1] <= polygon[2] && int(polygon[2]) <= len(image.Vertices)
	}
	if !ok || !options.Pixels {
		return ok
	}
	image.Height, image.Width = int(c.heights[i]), int(c.widths[i])
	image.Masks = stretch(c.masks, c.maskOffsets, c.maskCounts, i, &ok)
	for n, object := range stretch(c.maskObjects, c.maskOffsets, c.maskCounts, i, &ok) {
		if ok = ok && isObject(object); ok {
			image.Masks[n].Object = object
		}
	}
	return ok && image.checkSize() == nil
}
