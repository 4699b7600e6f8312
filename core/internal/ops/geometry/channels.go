package geometry

import (
	"fmt"
	"math"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/cudaops"
)

// normalizing is the constants that say what becomes of each channel.
type normalizing struct {
	scale, shift float32
	fill         []float64
}

func newNormalizing(args op.Args, fills bool) (normalizing, error) {
	n := normalizing{scale: float32(args.Float("scale")), shift: float32(args.Float("shift")), fill: []float64{0}}
	if fills {
		n.fill = args.Floats("fill_values")
	}
	if err := checkFinite("scale", []float64{args.Float("scale")}, true); err != nil {
		return n, err
	}
	if err := checkFinite("shift", []float64{args.Float("shift")}, false); err != nil {
		return n, err
	}
	if len(n.fill) == 0 {
		return n, op.BadArg("fill_values", "must have at least one number")
	}
	if err := checkFinite("fill_values", n.fill, false); err != nil {
		return n, err
	}
	// Until the input is seen, the longer list stands for its channels.
	mean, std := args.Floats("mean"), args.Floats("std")
	count := max(len(mean), len(std))
	return n, normalizing{n.scale, n.shift, []float64{0}}.describe(make([]cudaops.Channel, count), count, mean, std)
}

func checkFinite(name string, numbers []float64, nonzero bool) error {
	for _, number := range numbers {
		if !(math.Abs(number) <= math.MaxFloat32) {
			return op.BadArg(name, "must be finite, not %v", number)
		}
		if nonzero && float32(number) == 0 {
			return op.BadArg(name, "must not be 0")
		}
	}
	return nil
}

// channels returns what becomes of each channel of each sample, for counts of input and output
// channels. Samples share a slice where they can.
func (n normalizing) channels(ctx *op.Context, countsOf func(i int) (in, out int)) ([][]cudaops.Channel, error) {
	means, stds := ctx.Values("mean"), ctx.Values("std")
	varies := ctx.Args.PerSample("mean") || ctx.Args.PerSample("std")
	all, lastIn := make([][]cudaops.Channel, ctx.Len()), -1
	var room []cudaops.Channel
	return all, window.EachSample(ctx, len(all), func(i int) error {
		in, out := countsOf(i)
		if !varies && in == lastIn {
			all[i] = all[i-1]
			return nil
		}
		if out > maxChannels {
			return fmt.Errorf("the sample has %d channels, and the most is %d", in, maxChannels)
		}
		if len(room) < out {
			room = make([]cudaops.Channel, max(out, 4*i))
		}
		all[i], room, lastIn = room[:out], room[out:], -1
		err := n.describe(all[i], in, means.At(i), stds.At(i))
		if err == nil {
			lastIn = in
		}
		return err
	})
}

// maxChannels keeps a sample that is empty but for a huge number of channels from taking memory.
const maxChannels = 1 << 24

// describe fills in the channels, of which the first `in` have a source.
func (n normalizing) describe(channels []cudaops.Channel, in int, mean, std []float64) error {
	for _, arg := range []struct {
		name    string
		numbers []float64
	}{{"mean", mean}, {"std", std}} {
		if count := len(arg.numbers); count == 0 || count != 1 && count != in && count != len(channels) {
			return op.BadArg(arg.name, "has %d numbers for %d channels", count, in)
		}
		if err := checkFinite(arg.name, arg.numbers[:min(in, len(arg.numbers))], arg.name == "std"); err != nil {
			return err
		}
	}
	if len(n.fill) != 1 && len(n.fill) != len(channels) {
		return op.BadArg("fill_values", "has %d numbers for %d channels of output", len(n.fill), len(channels))
	}
	of := func(numbers []float64, c int) float64 { return float64(float32(numbers[min(c, len(numbers)-1)])) }
	for c := range channels {
		channels[c].Fill = float32(of(n.fill, c))
		if c >= in {
			continue
		}
		// The scale and shift fold into the mean and deviation, with DALI's roundings.
		folded := math.FMA(float64(-n.shift), of(std, c)/float64(n.scale), of(mean, c))
		scale := float64(n.scale) / of(std, c)
		if math.Abs(folded) > math.MaxFloat32 || math.Abs(scale) > math.MaxFloat32 {
			return op.BadArg("std", `is %v, which with "scale" and "shift" overflows float32`, of(std, c))
		}
		channels[c].Mean, channels[c].Scale = float32(folded), float32(scale)
	}
	return nil
}
