package op

import "strings"

// FrameArg declares an argument that may have a value for each sample, or for each frame.
func FrameArg(name string, kind ArgType, value any, doc string) Arg {
	return Arg{Name: name, Type: kind, Default: value, PerSample: true, PerFrame: true,
		Doc: doc + " On sequences, `fn.per_frame` gives each frame its own."}
}

// Frames returns how many sets of arguments each sample of the input has: its number of frames if
// any argument is given per frame, and else 1. Values.Frame then serves for both.
func (c *Context) Frames(input *Batch) ([]int, error) {
	counts := make([]int, c.Len())
	for i := range counts {
		counts[i] = 1
	}
	for _, name := range c.Args.perSample {
		values := c.perSample[name]
		if !values.perFrame {
			continue
		}
		if !strings.HasPrefix(input.Layout, "F") {
			return nil, BadArg(name, "has a value for each frame, but the input's layout %q does not start with F", input.Layout)
		}
		for i := range counts {
			if counts[i] = input.Shapes.At(i)[0]; values.frames(i) != counts[i] && values.frames(i) != 1 {
				return nil, BadArg(name, "has %d values for the %d frames of sample %d", values.frames(i), counts[i], i)
			}
		}
	}
	return counts, nil
}

// Frame returns the numbers for a frame of sample i, which all frames may share.
func (v Values) Frame(i, frame int) []float64 {
	numbers, frames := v.At(i), v.frames(i)
	if frames == 1 {
		return numbers
	}
	size := len(numbers) / frames
	return numbers[frame*size : (frame+1)*size]
}

func (v Values) frames(i int) int {
	if v.perFrame {
		return v.shapes.At(i)[0]
	}
	return 1
}

// PerFrame reports whether the value is given for each frame.
func (v Values) PerFrame() bool { return v.perFrame }

// FrameCount returns how many frames sample i's value has, which is 1 unless it is PerFrame.
func (v Values) FrameCount(i int) int { return v.frames(i) }
