// Package segmentation has the operators on masks and polygons. They work on the host whatever their device.
package segmentation

import (
	"errors"
	"fmt"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
	"godali/internal/device"
)

func init() {
	op.Register(op.Schema{
		Name:    "segmentation.select_masks",
		Doc:     "Keeps the polygons of some masks, in the order of their ids, with their vertices.",
		Example: "polygons, vertices = fn.segmentation.select_masks(indices, polygons, vertices, reindex_masks=True)",
		Inputs: []op.Input{
			{Name: "mask_ids", Place: op.OnHost, Doc: "The masks to keep, each once."},
			{Name: "polygons", Place: op.OnHost, Doc: "A row for each polygon, as `readers.coco` gives: its mask, its first vertex and the one after its last."},
			{Name: "vertices", Place: op.OnHost, Doc: "A row of coordinates for each vertex."},
		},
		Outputs: []string{"polygons", "vertices"},
		Args: []op.Arg{{Name: "reindex_masks", Type: op.Bool, Default: false,
			Doc: "Replaces each id by its index in `mask_ids`."}},
		New: op.Checked(maskSelector{}),
	})
}

type maskSelector struct{}

// polygon is a range of vertices, and the index of its mask among those kept.
type polygon struct{ mask, start, end int }

// choose returns the polygons of the given masks, in that order.
func choose(ids, rows []float64, vertices int) ([]polygon, error) {
	places, found := make(map[float64]int, len(ids)), make([]bool, len(ids))
	for place, id := range ids {
		if _, twice := places[id]; twice {
			return nil, fmt.Errorf("the mask %v is selected twice", id)
		}
		places[id] = place
	}
	var chosen []polygon
	for row := range slices.Chunk(rows, 3) {
		place, wanted := places[row[0]]
		if !wanted {
			continue
		}
		if row[1] < 0 || row[1] > row[2] || row[2] > float64(vertices) {
			return nil, fmt.Errorf("the polygon %v is not within the %d vertices", row, vertices)
		}
		chosen, found[place] = append(chosen, polygon{place, int(row[1]), int(row[2])}), true
	}
	if missing := slices.Index(found, false); missing >= 0 {
		return nil, fmt.Errorf("the mask %v has no polygon", ids[missing])
	}
	slices.SortStableFunc(chosen, func(a, b polygon) int { return a.mask - b.mask })
	return chosen, nil
}

func (maskSelector) Run(ctx *op.Context) ([]*op.Batch, error) {
	given, vertices := ctx.Inputs[1], ctx.Inputs[2]
	if ctx.Inputs[0].DType.IsFloat() || given.DType.IsFloat() || given.Shapes.Rank() != 2 || vertices.Shapes.Rank() != 2 {
		return nil, errors.New("the ids and polygons must be integers, and the polygons and vertices must have 2 dimensions")
	}
	ids, rows, chosen := op.Numbers(ctx.Inputs[0]), op.Numbers(given), make([][]polygon, ctx.Len())
	polygonShapes, vertexShapes := tensor.UniformShapes(ctx.Len(), 0, 3), vertices.Shapes.Clone()
	err := window.EachSample(ctx, ctx.Len(), func(i int) (err error) {
		if shape := given.Shapes.At(i); shape[1] != 3 {
			return fmt.Errorf("the polygons must be rows of 3 numbers, but have the shape %v", shape)
		}
		chosen[i], err = choose(ids.At(i), rows.At(i), vertices.Shapes.At(i)[0])
		polygonShapes.At(i)[0], vertexShapes.At(i)[0] = len(chosen[i]), 0
		for _, p := range chosen[i] {
			vertexShapes.At(i)[0] += p.end - p.start
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	polygons, err := ctx.NewBatch(tensor.CPU, tensor.Int32, polygonShapes, "")
	if err != nil {
		return nil, err
	}
	kept, err := ctx.NewBatch(tensor.CPU, vertices.DType, vertexShapes, "")
	if err != nil {
		return nil, err
	}
	reindex := ctx.Args.Bool("reindex_masks")
	for i := range ctx.Len() {
		to, size, next := device.Slice[[3]int32](polygons.Addrs[i], len(chosen[i])), vertexShapes.At(i)[1]*kept.DType.Size(), 0
		for k, p := range chosen[i] {
			id := int32(p.mask)
			if !reindex {
				id = int32(ids.At(i)[p.mask])
			}
			to[k] = [3]int32{id, int32(next), int32(next + p.end - p.start)}
			copy(kept.Bytes(i)[next*size:], vertices.Bytes(i)[p.start*size:p.end*size])
			next += p.end - p.start
		}
	}
	return []*op.Batch{polygons, kept}, nil
}
