package window

import (
	"math"

	"godali/core/internal/op"
	"godali/core/internal/rng"
	"godali/core/tensor"
)

// RandomCropArgs draws a window of random area, shape and position.
var RandomCropArgs = []op.Arg{
	{Name: "random_area", Type: op.Floats, Default: []float64{0.08, 1},
		Doc: "The range of the window's area, as a fraction of the image's. It is drawn uniformly."},
	{Name: "random_aspect_ratio", Type: op.Floats, Default: []float64{3.0 / 4, 4.0 / 3},
		Doc: "The range of the window's width over its height. Its logarithm is drawn uniformly."},
	{Name: "num_attempts", Type: op.Int, Default: 10,
		Doc: "How many windows are drawn in search of one that fits. After that the largest allowed one is taken."},
	op.SeedArg,
}

// maxAttempts bounds the time spent on an image that no window fits.
const maxAttempts = 1_000_000

type interval struct{ low, high float64 }

func (v interval) draw(random *rng.Stream) float64 {
	return v.low + (v.high-v.low)*float64(random.Uint32())*0x1p-32
}

// RandomCrop is the window of RandomCropArgs.
type RandomCrop struct {
	area, ratio, logRatio interval
	attempts              int
}

// NewRandomCrop checks the arguments of RandomCropArgs.
func NewRandomCrop(args op.Args) (*RandomCrop, error) {
	area, err := intervalArg(args, "random_area")
	if err != nil {
		return nil, err
	}
	ratio, err := intervalArg(args, "random_aspect_ratio")
	if err != nil {
		return nil, err
	}
	if ratio.low == 0 {
		return nil, op.BadArg("random_aspect_ratio", "must be above 0")
	}
	attempts := args.Int("num_attempts")
	if attempts < 0 || attempts > maxAttempts {
		return nil, op.BadArg("num_attempts", "must be from 0 to %d, not %d", maxAttempts, attempts)
	}
	return &RandomCrop{area, ratio, interval{math.Log(ratio.low), math.Log(ratio.high)}, attempts}, nil
}

func intervalArg(args op.Args, name string) (interval, error) {
	numbers := args.Floats(name)
	if len(numbers) != 1 && len(numbers) != 2 {
		return interval{}, op.BadArg(name, "must have 1 or 2 numbers, not %d", len(numbers))
	}
	low, high := single(numbers[0]), single(numbers[len(numbers)-1])
	if !(low >= 0 && low <= high && high <= math.MaxFloat32) {
		return interval{}, op.BadArg(name, "must be a finite range (low, high) with 0 <= low <= high, not %v", numbers)
	}
	return interval{low, high}, nil
}

// Regions implements Picker.
func (c *RandomCrop) Regions(ctx *op.Context, shapes tensor.Shapes) ([]op.Region, error) {
	regions := make([]op.Region, shapes.Len())
	for i := range regions {
		regions[i] = c.Draw(ctx.Random(i), shapes.At(i)[0], shapes.At(i)[1])
	}
	return regions, nil
}

// Draw returns a region within an image of the given size. It is empty only if the image is.
func (c *RandomCrop) Draw(random rng.Stream, height, width int) op.Region {
	if height <= 0 || width <= 0 {
		return op.Region{}
	}
	h, w := c.drawSize(&random, float64(height), float64(width))
	region := op.Region{Height: int(min(h, float64(height))), Width: int(min(w, float64(width)))}
	region.X = random.IntN(width - region.Width + 1)
	region.Y = random.IntN(height - region.Height + 1)
	return region
}

func (c *RandomCrop) drawSize(random *rng.Stream, height, width float64) (h, w float64) {
	area := height * width
	widest := max(1, math.Trunc(single(height*c.ratio.high)))
	tallest := max(1, math.Trunc(single(width*single(1/c.ratio.low))))
	// In a long, thin image no allowed shape reaches the least area, and the shape prevails.
	if least := single(area * c.area.low); height*widest < least {
		return height, widest
	} else if width*tallest < least {
		return tallest, width
	}
	for range c.attempts {
		target, ratio := area*c.area.draw(random), math.Exp(c.logRatio.draw(random))
		w, h = max(1, math.Round(math.Sqrt(target*ratio))), max(1, math.Round(math.Sqrt(target/ratio)))
		if rounded := single(w / h); w <= width && h <= height && rounded >= c.ratio.low && rounded <= c.ratio.high {
			return h, w
		}
	}
	h, w = height, width
	if ratio := single(width / height); ratio > c.ratio.high {
		w = widest
	} else if ratio < c.ratio.low {
		h = tallest
	}
	shrink := math.Sqrt(min(1, single(single(c.area.high*area)/(h*w))))
	return max(1, math.Trunc(single(h*shrink))), max(1, math.Trunc(single(w*shrink)))
}
