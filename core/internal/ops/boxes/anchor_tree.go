package boxes

import (
	"cmp"
	"slices"
	"sort"
)

// anchor is a box with its area, and its index among the user's anchors.
type anchor struct {
	edges [4]float32 // left, top, right, bottom
	area  float32
	index int32
}

func newAnchor(b box, index int) anchor {
	return anchor{[4]float32{b.low[0], b.low[1], b.high[0], b.high[1]}, b.volume(), int32(index)}
}

// sharedSize returns the width and height of an intersection. There is none unless both are positive.
func sharedSize(a, b *[4]float32) (width, height float32) {
	return min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
}

// anchorTree is a k-d tree of anchors by centre and size. A search skips the branches that cannot overlap
// a box enough, which is nearly all of them.
type anchorTree struct {
	hull                       [4]float32
	widest, tallest, leastArea float32
	// A tree has either anchors or branches.
	anchors  []anchor
	branches *[2]anchorTree
}

const anchorsPerLeaf = 12

// keys is what anchors are sorted by: centre and size. Size counts for more, because branches of one
// size have the tightest bounds.
func (a *anchor) keys() [4]float32 {
	const sizeWeight = 8
	e := &a.edges
	return [4]float32{e[0] + e[2], e[1] + e[3], sizeWeight * (e[2] - e[0]), sizeWeight * (e[3] - e[1])}
}

// newAnchorTree reorders the anchors, of which there is at least one.
func newAnchorTree(anchors []anchor) anchorTree {
	tree, lowest, highest := anchorTree{hull: anchors[0].edges, leastArea: anchors[0].area}, anchors[0].keys(), anchors[0].keys()
	for _, a := range anchors {
		e, hull := a.edges, tree.hull
		tree.hull = [4]float32{min(hull[0], e[0]), min(hull[1], e[1]), max(hull[2], e[2]), max(hull[3], e[3])}
		tree.widest, tree.tallest, tree.leastArea = max(tree.widest, e[2]-e[0]), max(tree.tallest, e[3]-e[1]), min(tree.leastArea, a.area)
		for k, key := range a.keys() {
			lowest[k], highest[k] = min(lowest[k], key), max(highest[k], key)
		}
	}
	if len(anchors) <= anchorsPerLeaf {
		tree.anchors = anchors
		return tree
	}
	k := slices.MaxFunc([]int{0, 1, 2, 3}, func(a, b int) int { return cmp.Compare(highest[a]-lowest[a], highest[b]-lowest[b]) })
	slices.SortFunc(anchors, func(a, b anchor) int { return cmp.Compare(a.keys()[k], b.keys()[k]) })
	// Cutting the range in half parts the anchors of different grids. A tenth stays on each side, to bound the depth.
	cut := sort.Search(len(anchors), func(n int) bool { return anchors[n].keys()[k] > (lowest[k]+highest[k])/2 })
	cut = min(max(cut, len(anchors)/10), len(anchors)-len(anchors)/10)
	tree.branches = &[2]anchorTree{newAnchorTree(anchors[:cut]), newAnchorTree(anchors[cut:])}
	return tree
}

// bound is at least the intersection over union of the target with any anchor of the tree.
func (t *anchorTree) bound(target *anchor) float32 {
	width, height := sharedSize(&t.hull, &target.edges)
	if width <= 0 || height <= 0 {
		return 0
	}
	const roundingMargin = 1.00001
	shared := min(width, t.widest) * min(height, t.tallest)
	return roundingMargin * shared / (target.area + max(t.leastArea-shared, 0))
}

// match is an anchor's index and its intersection over union with a box.
type match struct {
	index   int32
	overlap float32
}

// anchorSearch finds the anchors that overlap a target by more than a threshold, and the one that
// overlaps it most: the last, if several do.
type anchorSearch struct {
	target    anchor
	threshold float32
	above     []match
	best      match
}

func (s *anchorSearch) visit(tree *anchorTree) {
	for k := range tree.anchors {
		a := &tree.anchors[k]
		width, height := sharedSize(&a.edges, &s.target.edges)
		if width <= 0 || height <= 0 {
			continue
		}
		// Rounding decides between equal anchors, so this is float32, in this order, and never fused.
		shared := float32(width * height)
		found := match{a.index, shared / (s.target.area + a.area - shared)}
		if found.overlap > s.threshold {
			s.above = append(s.above, found)
		}
		if found.overlap > s.best.overlap || found.overlap == s.best.overlap && found.index > s.best.index {
			s.best = found
		}
	}
	if tree.branches == nil {
		return
	}
	bounds, first := [2]float32{tree.branches[0].bound(&s.target), tree.branches[1].bound(&s.target)}, 0
	if bounds[1] > bounds[0] {
		first = 1
	}
	for _, k := range [2]int{first, 1 - first} {
		if bounds[k] > 0 && bounds[k] >= min(s.best.overlap, s.threshold) {
			s.visit(&tree.branches[k])
		}
	}
}
