package statistics

import (
	"fmt"
	"math"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/ops/formula"
	"godali/core/internal/ops/spatial"
	"godali/core/tensor"
	"godali/cudaops"
)

const maxTiles = 64

func init() {
	op.Register(op.Schema{
		Name: "clahe",
		Doc: "Equalises the histogram in each tile of a grid, with a limit on the contrast, and blends between neighbouring tiles. " +
			"The grid is OpenCV's.",
		Example: "images = fn.clahe(images, tiles_x=8, tiles_y=8, clip_limit=2.0)",
		Inputs:  []op.Input{{Name: "input", Doc: "uint8 images with any channels last, or sequences of them."}},
		Outputs: []string{"equalized"},
		Args: []op.Arg{
			{Name: "tiles_x", Type: op.Int, Required: true, Doc: "The tiles across the image."},
			{Name: "tiles_y", Type: op.Int, Required: true, Doc: "The tiles down the image."},
			{Name: "clip_limit", Type: op.Float, Required: true,
				Doc: "The most that a level counts, as a multiple of the average. 0 sets no limit."},
			{Name: "bins", Type: op.Int, Default: cudaops.Levels, Doc: "The size of the histograms, which must be 256."},
			{Name: "luma_only", Type: op.Bool, Default: true,
				Doc: "Changes only the CIELAB lightness of RGB images. Otherwise each channel is equalised by itself."},
		},
		New: op.Checked(formula.Head(clahe), checkGrid),
	})
}

func checkGrid(args op.Args) error {
	for _, name := range []string{"tiles_x", "tiles_y"} {
		if tiles := args.Int(name); tiles < 1 || tiles > maxTiles {
			return op.BadArg(name, "must be from 1 to %d, not %d", maxTiles, tiles)
		}
	}
	if limit := args.Float("clip_limit"); !(limit >= 0 && limit <= op.Largest) {
		return op.BadArg("clip_limit", "must be finite and not negative, not %v", limit)
	}
	if args.Int("bins") != cudaops.Levels {
		return op.BadArg("bins", "must be %d, not %d", cudaops.Levels, args.Int("bins"))
	}
	return nil
}

// grid is the tiles down and across an image.
type grid [2]int

// tileSize follows OpenCV, which extends both axes if the tiles do not divide either.
func (g grid) tileSize(height, width int) [2]int {
	if height%g[0] == 0 && width%g[1] == 0 {
		return [2]int{height / g[0], width / g[1]}
	}
	return [2]int{height/g[0] + 1, width/g[1] + 1}
}

// between says, for each row or column, which two tiles it lies between, by the offsets of their
// tables, and how near it is to the second.
type between struct{ first, second, fraction *cudaops.Expr }

func (g grid) between(images spatial.Images, axis, tablesApart int) between {
	operand := cudaops.Operand{Shapes: images.Shapes.Only(images.First + axis), Step: 3, Addrs: make([]uintptr, images.Len())}
	for i := range images.Len() {
		size := images.Size(i)
		if i > 0 && slices.Equal(size, images.Size(i-1)) {
			operand.Addrs[i] = operand.Addrs[i-1]
			continue
		}
		operand.Addrs[i] = uintptr(len(operand.Host))
		perPixel := 1 / float32(g.tileSize(size[0], size[1])[axis])
		for pixel := 0; pixel < size[axis] && size[1-axis] > 0; pixel++ {
			position := float64(float32(float32(pixel)*perPixel) - 0.5)
			before := math.Floor(position)
			for _, tile := range []int{int(before), int(before) + 1} {
				operand.Host = op.AppendInteger(operand.Host, tensor.Int32, int64(min(max(tile, 0), g[axis]-1)*tablesApart*cudaops.Levels))
			}
			operand.Host = op.AppendNumber(operand.Host, tensor.Float32, position-before)
		}
	}
	field := func(n int, dtype tensor.DType) *cudaops.Expr {
		shifted := operand
		shifted.Host = operand.Host[min(4*n, len(operand.Host)):]
		return cudaops.Load(dtype, shifted)
	}
	return between{field(0, tensor.Int32), field(1, tensor.Int32), field(2, tensor.Float32)}
}

func (b between) blend(at func(offset *cudaops.Expr) *cudaops.Expr) *cudaops.Expr {
	return at(b.first).With(cudaops.Multiply, cudaops.Float(1).With(cudaops.Subtract, b.fraction)).
		With(cudaops.Add, at(b.second).With(cudaops.Multiply, b.fraction))
}

// equalizeLocally returns the result for each channel by itself.
func equalizeLocally(ctx *op.Context, images spatial.Images) (*cudaops.Expr, error) {
	g, clip := grid{ctx.Args.Int("tiles_y"), ctx.Args.Int("tiles_x")}, ctx.Args.Float("clip_limit")
	tables, err := newLevelTables(ctx, images, g[0]*g[1], func(to []cudaops.Histogram, tile cudaops.Histogram) []cudaops.Histogram {
		size := g.tileSize(tile.Height, tile.Width)
		tile.Height, tile.Width, tile.Limit = size[0], size[1], size[0]*size[1]
		if clip > 0 {
			tile.Limit = max(int(min(clip, cudaops.Levels)*float64(tile.Limit)/cudaops.Levels), 1)
		}
		for n := range g[0] * g[1] {
			tile.Top, tile.Left = n/g[1]*size[0], n%g[1]*size[1]
			to = append(to, tile)
		}
		return to
	})
	if err != nil {
		return nil, err
	}
	rows, columns := g.between(images, 0, g[1]), g.between(images, 1, 1)
	return rows.blend(func(row *cudaops.Expr) *cudaops.Expr {
		return columns.blend(func(column *cudaops.Expr) *cudaops.Expr {
			return tables.lookUp(tables.entry(images).With(cudaops.Add, row).With(cudaops.Add, column)).Convert(tensor.Float32)
		})
	}).Convert(tensor.Uint8), nil
}

// inColor reports whether the images are RGB, as all must be unless all are grey.
func inColor(images spatial.Images) (bool, error) {
	for i := range images.Len() {
		if channels := images.Plane(i, 0).Channels; channels != 1 && channels != 3 || channels != images.Plane(0, 0).Channels {
			return false, fmt.Errorf(`with "luma_only", all samples must have 1 channel or all 3, but sample %d has %d`, i, channels)
		}
	}
	return images.Len() > 0 && images.Plane(0, 0).Channels == 3, nil
}

func clahe(ctx *op.Context) (*op.Batch, error) {
	images, err := byteImages(ctx.Inputs[0], "HW", "HWC", "FHW", "FHWC")
	if err != nil {
		return nil, err
	}
	throughLab := ctx.Args.Bool("luma_only")
	if throughLab {
		throughLab, err = inColor(images)
	}
	if throughLab {
		images.Batch, err = formula.Compute(ctx, toLab(formula.Of(images.Batch)), images.Shapes, images.Layout)
	}
	if err != nil {
		return nil, err
	}
	result, err := equalizeLocally(ctx, images)
	if err != nil {
		return nil, err
	}
	if throughLab {
		isLightness := cudaops.Index(images.Shapes.Only(images.Shapes.Rank()-1)).With(cudaops.Equal, cudaops.Integer(tensor.Int32, 0))
		lab, err := formula.Compute(ctx, isLightness.Select(result, formula.Of(images.Batch)), images.Shapes, images.Layout)
		if err != nil {
			return nil, err
		}
		result = fromLab(formula.Of(lab))
	}
	return formula.Result(ctx, result, images.Shapes, images.Layout)
}
