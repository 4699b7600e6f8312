package boxes

import (
	"cmp"
	"slices"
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

// lesser and greater are quicker than min and max, which must look for NaN.
func lesser(a, b float32) float32 {
	if a < b {
		return a
	}
	return b
}

func greater(a, b float32) float32 {
	if a > b {
		return a
	}
	return b
}

// sharedSize returns the width and height of an intersection. There is none unless both are positive.
func sharedSize(a, b *[4]float32) (width, height float32) {
	return lesser(a[2], b[2]) - greater(a[0], b[0]), lesser(a[3], b[3]) - greater(a[1], b[1])
}

// anchorTree is a k-d tree of anchors by their edges. A search skips the branches that cannot overlap
// a box enough, which is nearly all of them.
type anchorTree struct {
	hull                       [4]float32
	widest, tallest, leastArea float32
	// A tree has either anchors or branches.
	anchors  []anchor
	branches *[2]anchorTree
}

const anchorsPerLeaf = 12

// newAnchorTree reorders the anchors, of which there is at least one.
func newAnchorTree(anchors []anchor) anchorTree {
	tree, lowest, highest := anchorTree{leastArea: anchors[0].area}, anchors[0].edges, anchors[0].edges
	for _, a := range anchors {
		tree.widest, tree.tallest = max(tree.widest, a.edges[2]-a.edges[0]), max(tree.tallest, a.edges[3]-a.edges[1])
		tree.leastArea = min(tree.leastArea, a.area)
		for k, edge := range a.edges {
			lowest[k], highest[k] = min(lowest[k], edge), max(highest[k], edge)
		}
	}
	tree.hull = [4]float32{lowest[0], lowest[1], highest[2], highest[3]}
	if len(anchors) <= anchorsPerLeaf {
		tree.anchors = anchors
		return tree
	}
	spread := slices.MaxFunc([]int{0, 1, 2, 3}, func(a, b int) int { return cmp.Compare(highest[a]-lowest[a], highest[b]-lowest[b]) })
	slices.SortFunc(anchors, func(a, b anchor) int { return cmp.Compare(a.edges[spread], b.edges[spread]) })
	tree.branches = &[2]anchorTree{newAnchorTree(anchors[:len(anchors)/2]), newAnchorTree(anchors[len(anchors)/2:])}
	return tree
}

// bound is at least the intersection over union of the target with any anchor of the tree.
func (t *anchorTree) bound(target *anchor) float32 {
	width, height := sharedSize(&t.hull, &target.edges)
	if width <= 0 || height <= 0 {
		return 0
	}
	const roundingMargin = 1.00001
	shared := lesser(width, t.widest) * lesser(height, t.tallest)
	return roundingMargin * shared / (target.area + greater(t.leastArea-shared, 0))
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
		if bounds[k] > 0 && bounds[k] >= lesser(s.best.overlap, s.threshold) {
			s.visit(&tree.branches[k])
		}
	}
}
