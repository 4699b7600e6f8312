package statistics

import (
	"fmt"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/spatial"
	"godali/core/tensor"
	"godali/cudaops"
)

func init() {
	spatial.RegisterTwice(op.Schema{
		Name:    "equalize",
		Doc:     "Spreads the levels of each channel of each frame so that its histogram is nearly flat.",
		Example: "images = fn.equalize(images)",
		Inputs:  []op.Input{{Name: "input", Doc: "uint8 images, with any channels first or last, or sequences of them."}},
		Outputs: []string{"equalized"},
		New:     op.Checked(formula.Head(equalize)),
	})
}

func byteImages(input *op.Batch, layouts ...string) (spatial.Images, error) {
	if input.DType != tensor.Uint8 {
		return spatial.Images{}, fmt.Errorf("the input must be uint8, not %v", input.DType)
	}
	return spatial.In(input, layouts...)
}

// levelTables maps the levels in each region of each channel.
type levelTables struct {
	// channel is the first entry of each element's first table.
	channel *cudaops.Expr
	tables  cudaops.Operand
	entries int
}

// newLevelTables equalises the regions that split appends for a channel, which are always as many.
func newLevelTables(ctx *op.Context, images spatial.Images, regions int,
	split func(to []cudaops.Histogram, whole cudaops.Histogram) []cudaops.Histogram) (levelTables, error) {
	channels, sizes, entries := images.Shapes.Clone(), tensor.NewShapes(images.Len(), 1), 1
	for i := range images.Len() {
		channels.At(i)[images.First], channels.At(i)[images.First+1] = 1, 1
		if images.Shapes.Volume(i) > 0 {
			sizes.At(i)[0] = channels.Volume(i) * regions * cudaops.Levels
		}
		if entries = max(entries, sizes.At(i)[0]); entries > cudaops.MaxPlaneElements {
			return levelTables{}, fmt.Errorf("the sample of shape %v would need 2^22 histograms or more", images.Shapes.At(i))
		}
	}
	if last := images.Len() - 1; last >= 0 {
		// The unused lanes of a look-up may read any entry up to the longest sample's last.
		sizes.At(last)[0] = entries
	}
	tables, err := ctx.NewBatch(ctx.Device, tensor.Uint8, sizes, "")
	if err != nil {
		return levelTables{}, err
	}
	histograms := make([]cudaops.Histogram, 0, 3*images.Len())
	for i, table := range tables.Addrs {
		first := len(histograms)
		for n := 0; images.Shapes.Volume(i) > 0 && n < images.Planes(i); n++ {
			plane := images.Plane(i, n)
			for channel := range plane.Channels {
				histograms = split(histograms, cudaops.Histogram{Image: plane, Channel: channel, Height: plane.Extents[1], Width: plane.Extents[2]})
			}
		}
		for n := range histograms[first:] {
			histograms[first+n].Table = table + uintptr(n*cudaops.Levels)
		}
	}
	channel := cudaops.Index(channels).With(cudaops.Multiply, cudaops.Integer(tensor.Int32, int64(regions*cudaops.Levels)))
	return levelTables{channel, cudaops.Operand{Addrs: tables.Addrs}, entries}, cudaops.Equalize(ctx.Queue(), histograms)
}

// entry is the index of each element's level in the first table of its channel.
func (t levelTables) entry(images spatial.Images) *cudaops.Expr {
	return formula.Of(images.Batch).As(tensor.Int32).With(cudaops.Add, t.channel)
}

func (t levelTables) lookUp(entry *cudaops.Expr) *cudaops.Expr {
	return entry.LookUp(tensor.Uint8, t.tables, t.entries)
}

func equalize(ctx *op.Context) (*op.Batch, error) {
	images, err := byteImages(ctx.Inputs[0], spatial.ImageLayouts...)
	if err != nil {
		return nil, err
	}
	tables, err := newLevelTables(ctx, images, 1, func(to []cudaops.Histogram, whole cudaops.Histogram) []cudaops.Histogram {
		return append(to, whole)
	})
	if err != nil {
		return nil, err
	}
	return formula.Result(ctx, tables.lookUp(tables.entry(images)), images.Shapes, images.Layout)
}
