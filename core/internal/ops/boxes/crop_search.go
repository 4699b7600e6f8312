package boxes

import (
	"fmt"
	"math"

	"godali/core/internal/rng"
)

// cropRules is the constraints on a window that all samples share.
type cropRules struct {
	scaling [2]float64
	// ratios has the ranges of x / y, x / z and y / z.
	ratios                 [3][2]float64
	thresholds             []float64
	mayKeepAll             bool
	allBoxes, byShare      bool
	perThreshold, attempts int
	// settles takes the best window once the attempts are used up, rather than failing.
	settles bool
	// leastShare of a box must be in the window for it to stay. If it is negative, the centre must be.
	leastShare float32
}

// cropSearch looks for one sample's window.
type cropSearch struct {
	*cropRules
	random rng.Stream
	axes   int
	boxes  []box
	// image is the image's size, or ones. size is the window's in pixels, or zeros if it is drawn.
	image, size [3]float64
}

// crop is a window as fractions of the image, and its anchor and shape as the operator gives them.
type crop struct {
	box
	anchor, shape [3]float32
	// whole keeps even the boxes that no window would.
	whole bool
}

var wholeImage = crop{box: unitBox, shape: unitBox.high, whole: true}

func (s *cropSearch) uniform() float64 { return float64(s.random.Uint32()) * 0x1p-32 }

// pairs lists the axes that each of the ratios is about. Flat boxes have only the first.
var pairs = [3][2]int{{0, 1}, {0, 2}, {1, 2}}

// drawSize returns a size in pixels, and whether its proportions are allowed.
func (s *cropSearch) drawSize() (size [3]float64, allowed bool) {
	for axis := range s.axes {
		size[axis] = s.image[axis] * (s.scaling[0] + (s.scaling[1]-s.scaling[0])*s.uniform())
	}
	ratios := s.ratios[:2*s.axes-3]
	s.imposeRatios(&size, ratios)
	for k, limits := range ratios {
		const rounding = 1e-6
		if ratio := size[pairs[k][0]] / size[pairs[k][1]]; !(ratio >= limits[0]*(1-rounding) && ratio <= limits[1]*(1+rounding)) {
			return size, false
		}
	}
	return size, true
}

// imposeRatios gives the size the ratios that allow only one value, which no draw would hit. The longest
// side keeps its length, and the axes prevail over one another in a random order.
func (s *cropSearch) imposeRatios(size *[3]float64, ratios [][2]float64) {
	var fixed [3][3]float64
	found := false
	for k, limits := range ratios {
		if a, b := pairs[k][0], pairs[k][1]; limits[0] == limits[1] {
			fixed[a][b], fixed[b][a], found = limits[0], 1/limits[0], true
		}
	}
	if !found {
		return
	}
	order, longest := [3]int{0, 1, 2}, max(size[0], size[1], size[2])
	for k := 1; k < s.axes; k++ {
		other := s.random.IntN(k + 1)
		order[k], order[other] = order[other], order[k]
	}
	for _, pair := range pairs[:len(ratios)] {
		if leader, follower := order[pair[0]], order[pair[1]]; fixed[follower][leader] > 0 {
			size[follower] = size[leader] * fixed[follower][leader]
		}
	}
	factor := longest / max(size[0], size[1], size[2])
	for axis := range size {
		size[axis] *= factor
	}
}

func (s *cropSearch) draw() (c crop, allowed bool) {
	c.box = unitBox
	size, inPixels := s.size, s.size[0] > 0
	if !inPixels {
		if size, allowed = s.drawSize(); !allowed {
			return c, false
		}
	}
	for axis, whole := range s.image[:s.axes] {
		// A window that is larger than the image has a negative slack, and holds the image.
		start, slack, unit := 0.0, whole-size[axis], whole
		if inPixels {
			start, unit = min(slack, 0)+float64(s.random.IntN(int(math.Abs(slack))+1)), 1
		} else {
			start = slack * s.uniform()
		}
		c.low[axis], c.high[axis] = float32(start/whole), float32((start+size[axis])/whole)
		c.anchor[axis], c.shape[axis] = float32(start/unit), float32(size[axis]/unit)
	}
	return c, true
}

// score is the least overlap of the window with a box, or the greatest if one box is enough. It may
// stop at a value below the floor.
func (s *cropSearch) score(window *box, floor float32) (score float32) {
	if s.allBoxes {
		score = 1
	}
	for k := range s.boxes {
		b := &s.boxes[k]
		overlap := window.sharedVolume(b)
		if overlap > 0 && s.byShare {
			overlap /= b.volume()
		} else if overlap > 0 {
			overlap /= window.volume() + b.volume() - overlap
		}
		if !s.allBoxes {
			score = max(score, overlap)
		} else if score = min(score, overlap); score < floor {
			break
		}
	}
	return score
}

func (s *cropSearch) keeps(window, b *box) bool {
	if s.leastShare >= 0 {
		shared := window.sharedVolume(b)
		return shared > 0 && shared/b.volume() >= s.leastShare
	}
	for axis := range s.axes {
		if center := (b.low[axis] + b.high[axis]) / 2; center < window.low[axis] || center >= window.high[axis] {
			return false
		}
	}
	return true
}

func (s *cropSearch) keepsAny(window *box) bool {
	for k := range s.boxes {
		if s.keeps(window, &s.boxes[k]) {
			return true
		}
	}
	return false
}

// find returns the window, or wholeImage.
func (s *cropSearch) find() (crop, error) {
	choices := len(s.thresholds)
	if s.mayKeepAll {
		choices++
	}
	best, bestScore := wholeImage, float32(-1)
	for tried := 0; tried < s.attempts; tried += s.perThreshold {
		choice := s.random.IntN(choices)
		if choice == len(s.thresholds) {
			return wholeImage, nil
		}
		threshold := float32(s.thresholds[choice])
		for range s.perThreshold {
			c, allowed := s.draw()
			if !allowed {
				continue
			}
			score := s.score(&c.box, min(threshold, bestScore))
			if len(s.boxes) == 0 || score >= threshold && s.keepsAny(&c.box) {
				return c, nil
			}
			if score > bestScore {
				best, bestScore = c, score
			}
			// As in DALI, a window that meets the threshold but keeps no box ends the threshold's turn.
			if score >= threshold {
				break
			}
		}
	}
	if !s.settles {
		return best, fmt.Errorf(`none of %d windows met the constraints: relax them, or give "total_num_attempts" to take the best`, s.attempts)
	}
	return best, nil
}

// run writes the window, and returns the boxes that stay as fractions of it, in place of the sample's.
func (s *cropSearch) run(anchor, shape []float32) (survivors, error) {
	if err := checkWithinImage(s.boxes, s.axes); err != nil {
		return survivors{}, err
	}
	c, err := s.find()
	copy(anchor, c.anchor[:])
	copy(shape, c.shape[:])
	kept := inPlace(s.boxes)
	for k, b := range s.boxes {
		if !c.whole && !s.keeps(&c.box, &b) {
			continue
		}
		for axis := range s.axes {
			start, extent := c.low[axis], c.high[axis]-c.low[axis]
			b.low[axis], b.high[axis] = min(max((b.low[axis]-start)/extent, 0), 1), min(max((b.high[axis]-start)/extent, 0), 1)
		}
		kept.add(b, k)
	}
	return kept, err
}
