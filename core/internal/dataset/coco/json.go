package coco

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// whole is an integer as tools write them: 7, 7.0 or "7", and for flags true or false.
type whole int64

func (w *whole) UnmarshalJSON(text []byte) error {
	digits := strings.TrimSuffix(strings.Trim(string(text), `"`), ".0")
	value, err := strconv.ParseInt(digits, 10, 64)
	if digits == "true" {
		value = 1
	} else if err != nil && digits != "false" && digits != "null" {
		return fmt.Errorf("%.40s is not an integer", text)
	}
	*w = whole(value)
	return nil
}

// coordinate is a number, in quotes or not. Unlike a float, it does not take null for 0.
type coordinate float32

func (c *coordinate) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if *c = coordinate(value); err != nil || !(math.Abs(value) <= math.MaxFloat32) {
		return fmt.Errorf("the coordinate %.40s is not a number", text)
	}
	return nil
}

type imageEntry struct {
	ID       *whole `json:"id"`
	FileName string `json:"file_name"`
	Width    whole  `json:"width"`
	Height   whole  `json:"height"`
}

type objectEntry struct {
	ImageID    *whole       `json:"image_id"`
	CategoryID *whole       `json:"category_id"`
	BBox       []coordinate `json:"bbox"`
	IsCrowd    whole        `json:"iscrowd"`
}

type object struct {
	image, category int64
	box             [4]float32
	shape           *segmentation
}

// document is what an annotation file holds, in whatever order.
type document struct {
	*Options
	images  []Image
	objects []object
	// labels numbers the categories from 1, in the file's order.
	labels map[int64]int32
}

// Parse reads an annotation file piece by piece, so that its text is never in memory at once.
func Parse(text io.Reader, options Options) (*Dataset, error) {
	// Names are bytes, as they are to the file system.
	decoder := jsontext.NewDecoder(text, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	d := document{Options: &options, labels: map[int64]int32{}}
	if err := d.decode(decoder); err != nil {
		if err == io.EOF {
			err = io.ErrUnexpectedEOF
		} else if syntax := (*jsontext.SyntacticError)(nil); errors.As(err, &syntax) {
			return nil, fmt.Errorf("the JSON is malformed at offset %d: %w", syntax.ByteOffset, syntax.Err)
		}
		return nil, fmt.Errorf("near offset %d: %w", decoder.InputOffset(), err)
	}
	return d.assemble()
}

func expect(decoder *jsontext.Decoder, wanted jsontext.Kind, what string) error {
	token, err := decoder.ReadToken()
	if err == nil && token.Kind() != wanted {
		return fmt.Errorf("expected %s, not %.40q", what, token.String())
	}
	return err
}

func (d *document) decode(decoder *jsontext.Decoder) error {
	if err := expect(decoder, '{', `an object with "images", "annotations" and "categories"`); err != nil {
		return err
	}
	lists := map[string]func(*jsontext.Decoder) error{
		"images": d.addImage, "annotations": d.addObject, "categories": d.addCategory,
	}
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if add := lists[key.String()]; add != nil {
			err = decodeList(decoder, key.String(), add)
		} else {
			err = decoder.SkipValue()
		}
		if err != nil {
			return err
		}
	}
	if err := expect(decoder, '}', "the end of the object"); err != nil {
		return err
	}
	if _, err := decoder.ReadToken(); err != io.EOF {
		return errors.New("more text follows the annotations")
	}
	return nil
}

func decodeList(decoder *jsontext.Decoder, key string, add func(*jsontext.Decoder) error) error {
	if err := expect(decoder, '[', fmt.Sprintf("a list of %s", key)); err != nil {
		return err
	}
	for i := 0; decoder.PeekKind() != ']'; i++ {
		err := add(decoder)
		if mismatch := (*json.SemanticError)(nil); errors.As(err, &mismatch) {
			return fmt.Errorf("%s: %w", mismatch.JSONPointer, cmp.Or(mismatch.Err, errors.New("the value is of the wrong kind")))
		}
		if err != nil {
			return fmt.Errorf("/%s/%d: %w", key, i, err)
		}
	}
	return expect(decoder, ']', "the end of the list")
}

func (d *document) addImage(decoder *jsontext.Decoder) error {
	var entry imageEntry
	if err := json.UnmarshalDecode(decoder, &entry); err != nil {
		return err
	}
	if entry.ID == nil || entry.FileName == "" {
		return errors.New(`an image needs an "id" and a "file_name"`)
	}
	image := Image{Name: entry.FileName, ID: int64(*entry.ID), Width: int(entry.Width), Height: int(entry.Height)}
	if d.images = append(d.images, image); d.Ratio || d.Pixels {
		return image.checkSize()
	}
	return nil
}

func (d *document) addCategory(decoder *jsontext.Decoder) error {
	var entry struct {
		ID *whole `json:"id"`
	}
	if err := json.UnmarshalDecode(decoder, &entry); err != nil {
		return err
	}
	if entry.ID == nil {
		return errors.New(`a category needs an "id"`)
	}
	if d.labels[int64(*entry.ID)] != 0 {
		return fmt.Errorf("two categories have the id %d", *entry.ID)
	}
	d.labels[int64(*entry.ID)] = int32(len(d.labels) + 1)
	return nil
}

func (d *document) addObject(decoder *jsontext.Decoder) error {
	var entry struct {
		objectEntry
		Segmentation *segmentation `json:"segmentation"`
	}
	var target any = &entry.objectEntry
	if d.Polygons || d.Pixels {
		target = &entry
	}
	if err := json.UnmarshalDecode(decoder, target); err != nil {
		return err
	}
	if entry.ImageID == nil || entry.CategoryID == nil || len(entry.BBox) != 4 {
		return errors.New(`an annotation needs an "image_id", a "category_id" and a "bbox" of four numbers`)
	}
	found := object{image: int64(*entry.ImageID), category: int64(*entry.CategoryID), shape: entry.Segmentation}
	for i, number := range entry.BBox {
		found.box[i] = float32(number)
	}
	if entry.IsCrowd == 0 || d.Crowds {
		d.objects = append(d.objects, found)
	}
	return nil
}

func (d *document) assemble() (*Dataset, error) {
	slices.SortStableFunc(d.images, func(a, b Image) int { return cmp.Compare(a.ID, b.ID) })
	byID := make(map[int64]*Image, len(d.images))
	for i := range d.images {
		image := &d.images[i]
		if other := byID[image.ID]; other != nil {
			return nil, fmt.Errorf("the images %q and %q both have the id %d", other.Name, image.Name, image.ID)
		}
		byID[image.ID] = image
	}
	for _, found := range d.objects {
		// Subsets are often made by shortening only the list of images.
		if image := byID[found.image]; image != nil {
			if err := d.attach(image, found); err != nil {
				return nil, fmt.Errorf("an annotation of the image %q %w", image.Name, err)
			}
		}
	}
	images, err := d.chosen()
	if d.SkipEmpty {
		images = slices.DeleteFunc(images, func(image Image) bool { return len(image.Boxes) == 0 })
	}
	return &Dataset{images}, err
}

func (d *document) chosen() (images []Image, err error) {
	if d.Names == nil {
		return d.images, nil
	}
	byName := make(map[string]*Image, len(d.images))
	for i := range d.images {
		byName[d.images[i].Name] = &d.images[i]
	}
	for _, name := range d.Names {
		if byName[name] == nil {
			return nil, fmt.Errorf(`%q is in the argument "images", but is the "file_name" of no image`, name)
		}
		images = append(images, *byName[name])
	}
	return images, nil
}

func (d *document) attach(image *Image, found object) error {
	box, label := image.clip(found.box), d.labels[found.category]
	switch {
	case !(box[2] >= d.SizeThreshold && box[3] >= d.SizeThreshold):
		return nil
	case d.KeepClass && (found.category > math.MaxInt32 || found.category < math.MinInt32):
		return fmt.Errorf("has the category %d, which does not fit in 32 bits", found.category)
	case d.KeepClass:
		label = int32(found.category)
	case label == 0:
		return fmt.Errorf(`has the category %d, which is not in "categories"`, found.category)
	}
	number := int32(len(image.Boxes))
	image.Boxes, image.Labels = append(image.Boxes, image.express(box, d.Options)), append(image.Labels, label)
	if found.shape == nil {
		return nil
	}
	for _, polygon := range found.shape.polygons {
		first := int32(len(image.Vertices))
		for pair := range slices.Chunk(polygon, 2) {
			vertex := [2]float32(pair)
			if d.Ratio && !d.Pixels {
				vertex = [2]float32{vertex[0] / float32(image.Width), vertex[1] / float32(image.Height)}
			}
			image.Vertices = append(image.Vertices, vertex)
		}
		image.Polygons = append(image.Polygons, [3]int32{number, first, int32(len(image.Vertices))})
	}
	if mask := found.shape.mask; d.Pixels && mask.Runs != nil {
		mask.Object = number
		image.Masks = append(image.Masks, mask)
	}
	// The polygons are most of the memory, and have been copied.
	*found.shape = segmentation{}
	return nil
}
