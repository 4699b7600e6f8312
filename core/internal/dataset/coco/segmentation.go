package coco

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// segmentation is an object's outline: polygons, or a mask.
type segmentation struct {
	polygons [][]float32
	mask     Mask
}

func (s *segmentation) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return s.parsePolygons(text)
	}
	var encoded struct {
		Size   [2]whole       `json:"size"`
		Counts jsontext.Value `json:"counts"`
	}
	var compressed string
	if json.Unmarshal(text, &encoded) == nil {
		s.mask.Height, s.mask.Width = int(encoded.Size[0]), int(encoded.Size[1])
		if json.Unmarshal(encoded.Counts, &compressed) == nil {
			return s.mask.expand(compressed)
		} else if json.Unmarshal(encoded.Counts, &s.mask.Runs) == nil {
			return nil
		}
	}
	return errors.New(`a segmentation must be polygons, or have a "size" and "counts"`)
}

// parsePolygons reads a list that is known to be valid JSON. Polygons are most of a file, and
// this saves going through their text a second time.
func (s *segmentation) parsePolygons(text []byte) error {
	malformed := errors.New("a segmentation must be a list of polygons, each a list of numbers")
	for rest := strings.TrimSpace(string(text[1 : len(text)-1])); rest != ""; rest = strings.TrimLeft(rest, ", \t\r\n") {
		if rest[0] != '[' {
			return malformed
		}
		var numbers string
		if numbers, rest, _ = strings.Cut(rest[1:], "]"); strings.TrimSpace(numbers) == "" {
			continue
		}
		polygon := make([]float32, 0, strings.Count(numbers, ",")+1)
		for number := range strings.SplitSeq(numbers, ",") {
			value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
			if err != nil {
				return malformed
			}
			polygon = append(polygon, float32(value))
		}
		if s.polygons = append(s.polygons, polygon); len(polygon)%2 != 0 {
			return errors.New("a polygon has an odd number of coordinates")
		}
	}
	return nil
}

// expand reads COCO's compressed runs: signed numbers of 5 bits a character, which from the fourth
// on are differences from the last run but one.
func (m *Mask) expand(text string) error {
	const digitBits, moreFollows = 5, 1 << 5
	malformed := errors.New("the counts of a mask are malformed")
	number, bits := int64(0), 0
	for _, character := range []byte(text) {
		digit := int64(character) - '0'
		if digit < 0 || digit >= 2*moreFollows || bits > 35 {
			return malformed
		}
		if number, bits = number|digit%moreFollows<<bits, bits+digitBits; digit >= moreFollows {
			continue
		}
		if number = number << (64 - bits) >> (64 - bits); len(m.Runs) > 2 {
			number += int64(m.Runs[len(m.Runs)-2])
		}
		if number < 0 || number > math.MaxUint32 {
			return malformed
		}
		m.Runs, number, bits = append(m.Runs, uint32(number)), 0, 0
	}
	if bits != 0 {
		return malformed
	}
	return nil
}
