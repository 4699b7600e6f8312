// Package debugging holds the operators that show what passes through a pipeline.
package debugging

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"

	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name: "dump_image",
		Doc: "Passes images on, and writes each to the working directory as `<index in the batch>-<suffix>-0.ppm`. " +
			"Later batches overwrite the files.",
		Example: `images = fn.dump_image(images, suffix="cropped")`,
		Inputs:  []op.Input{{Name: "input", Place: op.OnHost, Doc: "Images of uint8, with 1 or 3 channels."}},
		Outputs: []string{"images"},
		Args: []op.Arg{
			{Name: "suffix", Type: op.String, Default: "", Doc: "Tells the files of several calls apart."},
			{Name: "input_layout", Type: op.String, Default: "HWC", Doc: `It must be "HWC".`},
		},
		New: op.Checked(op.Func(dumpImage), func(args op.Args) error {
			if layout := args.String("input_layout"); layout != "HWC" {
				return op.BadArg("input_layout", `must be "HWC", not %q`, layout)
			}
			return nil
		}),
	})
}

// writing keeps batches that run at once from mixing their bytes in one file.
var writing sync.Mutex

func dumpImage(ctx *op.Context) (*op.Batch, error) {
	images := ctx.Inputs[0]
	if _, err := op.LayoutOf(images, "HWC"); err != nil || images.DType != tensor.Uint8 {
		return nil, errors.Join(err, fmt.Errorf("the input must be images of uint8, and is %v", images.DType))
	}
	writing.Lock()
	defer writing.Unlock()
	return images, window.EachSample(ctx, images.Len(), func(i int) error {
		shape := images.Shapes.At(i)
		format := map[int]string{1: "P2", 3: "P3"}[shape[2]]
		if format == "" {
			return fmt.Errorf("the image must have 1 or 3 channels, not %d", shape[2])
		}
		text := fmt.Appendf(nil, "%s\n%d %d\n255\n", format, shape[1], shape[0])
		for n, value := range images.Bytes(i) {
			if text = append(strconv.AppendInt(text, int64(value), 10), ' '); (n+1)%(shape[1]*shape[2]) == 0 {
				text = append(text, '\n')
			}
		}
		return os.WriteFile(fmt.Sprintf("%d-%s-0.ppm", ctx.Samples[i].Slot, ctx.Args.String("suffix")), text, 0o666)
	})
}
