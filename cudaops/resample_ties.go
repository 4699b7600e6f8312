package cudaops

import "math"

// BreakTiesAsDALI must follow the setting of the axes. The nearest and Gaussian filters jump where
// a position meets a pixel's edge, so there the position's last bit decides. DALI measures positions
// from the sample's edge on the axis that it takes first, and from the region's on the others.
func (r *Resampling) BreakTiesAsDALI(format ResampleFormat) {
	axes := r.Axes[format.firstAxis():]
	first := -1
	for i := range axes {
		axis := &axes[i]
		if axis.filter != Nearest && axis.filter != Gaussian || axis.footprint().Start == 0 {
			continue
		}
		if first < 0 {
			first = cheapestFirstAxis(axes)
		}
		if i != first {
			axis.base = axis.footprint().Start
			axis.origin = axis.start - float32(axis.base) + axis.lead()
		}
	}
}

// footprint is the region with the filter's reach around it, as DALI bounds it.
func (a *Axis) footprint() Span {
	within := func(position float64) int { return int(min(max(position, 0), float64(a.extent))) }
	from := within(math.Floor(float64(min(a.start, a.end) - a.reach)))
	return Span{from, within(math.Ceil(float64(max(a.start, a.end)-a.reach+float32(a.support)))) - from}
}

// orders lists the ways to take 2 or 3 axes, in the order in which DALI prefers them at equal cost.
var orders = [4][][]int{
	2: {{1, 0}, {0, 1}},
	3: {{2, 1, 0}, {2, 0, 1}, {1, 2, 0}, {1, 0, 2}, {0, 2, 1}, {0, 1, 2}},
}

// cheapestFirstAxis follows DALI's estimate, which charges each axis for the taps of the opposite one.
func cheapestFirstAxis(axes []Axis) (first int) {
	const costOfStoring = 3
	costOfTap := [...]float32{Depth: 1.2, Height: 1, Width: 1.4}
	least := float32(math.Inf(1))
	for _, order := range orders[len(axes)] {
		extents, cost := [3]int{1, 1, 1}, float32(0)
		for i := range axes {
			extents[i] = axes[i].footprint().Count
		}
		for _, i := range order {
			extents[i] = axes[i].size
			volume := float32(float64(extents[0]) * float64(extents[1]) * float64(extents[2]))
			taps := float32(float32(axes[len(axes)-1-i].support) * volume)
			cost += float32(costOfTap[len(costOfTap)-len(axes)+i]*taps) + float32(costOfStoring*volume)
		}
		if cost < least {
			first, least = order[0], cost
		}
	}
	return first
}
