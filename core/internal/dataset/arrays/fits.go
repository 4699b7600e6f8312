package arrays

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"godali/core/internal/dataset/records"
	"godali/core/internal/dataset/storage"
	"godali/core/tensor"
)

const fitsBlockBytes, fitsCardBytes, maxFITSHeaderBytes = 2880, 80, 16 << 20

var fitsTypes = map[int]tensor.DType{
	8: tensor.Uint8, 16: tensor.Int16, 32: tensor.Int32, 64: tensor.Int64, -32: tensor.Float32, -64: tensor.Float64,
}

// FITS has no integers of these kinds, and stores them shifted by half their range.
var shiftedTypes = map[tensor.DType]struct {
	zero  float64
	dtype tensor.DType
}{
	tensor.Uint8: {-1 << 7, tensor.Int8}, tensor.Int16: {1 << 15, tensor.Uint16},
	tensor.Int32: {1 << 31, tensor.Uint32}, tensor.Int64: {1 << 63, tensor.Uint64},
}

// cards is the header of a FITS unit.
type cards string

// text returns the value of a keyword, without quotes or comment, or "".
func (c cards) text(keyword string) string {
	for ; len(c) >= fitsCardBytes; c = c[fitsCardBytes:] {
		if card := string(c[:fitsCardBytes]); card[8] == '=' && strings.TrimRight(card[:8], " ") == keyword {
			value, end := strings.TrimSpace(card[9:]), "/"
			if strings.HasPrefix(value, "'") {
				value, end = value[1:], "'"
			}
			value, _, _ = strings.Cut(value, end)
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (c cards) number(keyword string, absent float64) float64 {
	if text := c.text(keyword); text != "" {
		if value, err := strconv.ParseFloat(strings.Replace(text, "D", "E", 1), 64); err == nil {
			return value
		}
	}
	return absent
}

// count returns a value that is a size, or a negative number if it is not one.
func (c cards) count(keyword string, absent int) int {
	if value := c.number(keyword, float64(absent)); value >= 0 && value < 1<<48 {
		return int(value)
	}
	return -1
}

// describe sets the type and shape from a header. A compressed image's keywords have the prefix "Z".
func (r *Reader) describe(header cards, prefix string) error {
	var known bool
	r.DType, known = fitsTypes[int(header.number(prefix+"BITPIX", 0))]
	rank := header.count(prefix+"NAXIS", -1)
	if !known || rank < 0 || rank > maxRank {
		return fmt.Errorf("%sBITPIX or %[1]sNAXIS is missing or impossible", prefix)
	}
	for r.Shape = r.Shape[:0]; rank > 0; rank-- {
		extent := header.count(prefix+"NAXIS"+strconv.Itoa(rank), -1)
		if r.Shape = append(r.Shape, extent); extent < 0 {
			return fmt.Errorf("%sNAXIS%d is missing or impossible", prefix, rank)
		}
	}
	r.selectAll()
	return nil
}

// readCards returns the header at an offset. It is valid until the next read.
func (r *Reader) readCards(file *storage.File, offset int64) (cards, error) {
	for size := 4 * fitsBlockBytes; size <= maxFITSHeaderBytes; size *= 4 {
		data, err := r.load(file, offset, int(min(int64(size), file.Size-offset)))
		if err != nil {
			return "", err
		}
		text := unsafe.String(unsafe.SliceData(data), len(data))
		if !strings.HasPrefix(text, "SIMPLE  =") && !strings.HasPrefix(text, "XTENSION=") {
			return "", errors.New("no FITS header starts here")
		}
		for end := 0; end+fitsCardBytes <= len(text); end += fitsCardBytes {
			if text[end:end+8] == "END     " {
				return cards(text[:end+fitsCardBytes]), nil
			}
		}
		if len(data) < size {
			break
		}
	}
	return "", errors.New("the header has no END")
}

func wholeBlocks(size int) int64 {
	return int64((size + fitsBlockBytes - 1) / fitsBlockBytes * fitsBlockBytes)
}

// findUnit returns the header of a unit, counted from 1, and describes its data as they are stored.
func (r *Reader) findUnit(file *storage.File, wanted int) (cards, error) {
	r.bigEndian, r.fortran = true, false
	for unit, offset := 1, int64(0); ; unit++ {
		if offset == file.Size && unit > 1 {
			return "", fmt.Errorf("the file has %d HDUs, so none has the index %d: they count from 1", unit-1, wanted)
		}
		header, err := cards(""), file.Holds(0, offset)
		if err == nil {
			header, err = r.readCards(file, offset)
		}
		if err == nil {
			err = r.describe(header, "")
		}
		if err != nil {
			return "", records.Damaged(offset, err)
		}
		if r.offset = offset + wholeBlocks(len(header)); unit == wanted {
			return header, nil
		}
		if offset = r.offset; len(r.Shape) > 0 {
			offset += wholeBlocks(Size(r.DType, r.Shape) + max(header.count("PCOUNT", 0), 0))
		}
	}
}

// Image is the data of a FITS unit. Its values are Scale times the elements, plus Zero.
type Image struct {
	Data        []byte
	Scale, Zero float64
}

// ReadFITS reads the image of a unit, counted from 1, and leaves its type and shape in the reader.
func (r *Reader) ReadFITS(file *storage.File, unit int, allocate func(size int) ([]byte, error)) (image Image, err error) {
	header, err := r.findUnit(file, unit)
	if err != nil {
		return image, err
	}
	image.Scale, image.Zero = header.number("BSCALE", 1), header.number("BZERO", 0)
	switch kind := header.text("XTENSION"); {
	case header.text("ZIMAGE") == "T":
		image.Data, err = r.readTiles(file, cards(strings.Clone(string(header))), allocate)
	case kind != "" && kind != "IMAGE":
		err = fmt.Errorf("it is a %.20s, not an image", kind)
	case len(r.Shape) == 0:
		err = errors.New("it has no data")
	default:
		if err = file.Holds(r.offset, int64(Size(r.DType, r.Shape))); err == nil {
			image.Data, err = allocate(Size(r.DType, r.Shape))
		}
		if err == nil {
			err = r.Read(file, image.Data)
		}
	}
	if err != nil {
		return image, fmt.Errorf("HDU %d: %w", unit, err)
	}
	if shifted, exists := shiftedTypes[r.DType]; exists && image.Scale == 1 && image.Zero == shifted.zero {
		for size, top := r.DType.Size(), r.DType.Size()-1; top < len(image.Data); top += size {
			image.Data[top] ^= 0x80
		}
		r.DType, image.Zero = shifted.dtype, 0
	}
	return image, nil
}
