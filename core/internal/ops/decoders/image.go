// Package decoders holds the operators that turn encoded files into values.
package decoders

import (
	"slices"
	"strings"

	"godali/core/internal/codec/raster"
	"godali/core/internal/op"
	"godali/core/internal/ops/window"
	"godali/core/tensor"
)

const imageDoc = "\n\nFiles are recognised by their content: JPEG, PNG, WebP, TIFF, GIF, JPEG 2000, BMP and PNM. " +
	"The result is laid out HWC, and is the same on CPU and GPU: a JPEG has the pixels that libjpeg-turbo, " +
	"and so Pillow, gives it. `device=\"gpu\"` and `\"mixed\"` mean the same."

var orientationArg = op.Arg{Name: "adjust_orientation", Type: op.Bool, Default: true,
	Doc: "Turns and mirrors each image as its EXIF orientation says, before any crop. DALI 1's " +
		"decoders.image and torchvision's ImageFolder do not."}

var encodedInput = op.Input{Name: "data", Place: op.OnHost, Doc: "The bytes of an image file."}

func tuning(name string, kind op.ArgType, value any) op.Arg {
	return op.Arg{Name: name, Type: kind, Default: value, Tuning: true}
}

var imageArgs = []op.Arg{
	{Name: "output_type", Type: op.ImageType, Default: op.RGB,
		Doc: "The colours of the result. ANY_DATA keeps the file's own channels, such as grey and alpha."},
	{Name: "dtype", Type: op.DataType, Default: tensor.Uint8,
		Doc: "The type of the result. Values are scaled to its range, which is 0 to 1 for floats."},
	{Name: "palette_indices", Type: op.Bool, Default: false,
		Doc: "Gives one channel with the stored values of a palette or grey image, unscaled, such as a mask's class ids."},
	orientationArg,
	{Name: "jpeg_fancy_upsampling", Type: op.Bool, Default: false, Tuning: true,
		Doc: "Chroma is always interpolated, on both devices."},
	{Name: "use_fast_idct", Type: op.Bool, Default: false, Tuning: true,
		Doc: "The exact inverse DCT is always used."},
	tuning("affine", op.Bool, true),
	tuning("device_memory_padding", op.Int, 16<<20),
	tuning("device_memory_padding_jpeg2k", op.Int, 0),
	tuning("host_memory_padding", op.Int, 8<<20),
	tuning("host_memory_padding_jpeg2k", op.Int, 0),
	tuning("hw_decoder_load", op.Float, 0.65),
	tuning("hybrid_huffman_threshold", op.Int, 1000000),
	tuning("memory_stats", op.Bool, false),
	tuning("preallocate_height_hint", op.Int, 0),
	tuning("preallocate_width_hint", op.Int, 0),
	tuning("split_stages", op.Bool, false),
	tuning("use_chunk_allocator", op.Bool, false),
}

// cacheArgs size DALI's cache of decoded images, which changes no result.
var cacheArgs = []op.Arg{
	tuning("cache_batch_copy", op.Bool, true),
	tuning("cache_debug", op.Bool, false),
	tuning("cache_size", op.Int, 0),
	tuning("cache_threshold", op.Int, 0),
	tuning("cache_type", op.String, ""),
}

func init() {
	register(op.Schema{
		Name:    "decoders.image",
		Doc:     "Decodes images." + imageDoc,
		Example: `images = fn.decoders.image(jpegs, device="mixed", output_type=types.RGB)`,
		Inputs:  []op.Input{encodedInput},
		Outputs: []string{"images"},
		Args:    slices.Concat(imageArgs, cacheArgs),
		New:     func(args op.Args) (op.Operator, error) { return newDecoder(args, nil) },
	})
	register(op.Schema{
		Name:    "decoders.image_crop",
		Doc:     "Decodes a window of a given size from each image." + imageDoc,
		Example: `images = fn.decoders.image_crop(jpegs, device="mixed", crop=(224, 224), crop_pos_x=0.5)`,
		Inputs:  []op.Input{encodedInput},
		Outputs: []string{"images"},
		Args:    slices.Concat(window.CropArgs, imageArgs),
		New:     withPicker(window.NewCrop),
	})
	register(op.Schema{
		Name:    "decoders.image_random_crop",
		Doc:     "Decodes a window of random area, shape and position from each image." + imageDoc,
		Example: `images = fn.decoders.image_random_crop(jpegs, device="mixed", random_area=(0.1, 1.0))`,
		Inputs:  []op.Input{encodedInput},
		Outputs: []string{"images"},
		Args:    slices.Concat(window.RandomCropArgs, imageArgs),
		New:     withPicker(window.NewRandomCrop),
	})
	register(op.Schema{
		Name:    "decoders.image_slice",
		Doc:     "Decodes a window, given by its coordinates, from each image." + imageDoc,
		Example: `images = fn.decoders.image_slice(jpegs, device="mixed", rel_start=(0.1, 0.2), rel_shape=(0.5, 0.5))`,
		Inputs:  slices.Concat([]op.Input{encodedInput}, window.SliceInputs),
		Outputs: []string{"images"},
		Args:    slices.Concat(window.SliceArgs, imageArgs),
		New:     withPicker(window.NewSlice),
	})
}

// register also gives a decoder the name that it has in DALI 1 where it takes dtype and adjust_orientation.
func register(schema op.Schema) {
	op.Register(schema)
	schema.Doc = "Is the same as `" + schema.Name + "`."
	schema.Name, schema.Example = "experimental."+schema.Name, strings.Replace(schema.Example, "fn.", "fn.experimental.", 1)
	op.Register(schema)
}

func withPicker[P window.Picker](newPicker func(op.Args) (P, error)) func(op.Args) (op.Operator, error) {
	return func(args op.Args) (op.Operator, error) {
		picker, err := newPicker(args)
		if err != nil {
			return nil, err
		}
		return newDecoder(args, picker)
	}
}

// imageDecoder decodes the window that its picker chooses, or whole images if it has none.
type imageDecoder struct {
	picker window.Picker
	target raster.Target
}

func newDecoder(args op.Args, picker window.Picker) (op.Operator, error) {
	target := raster.Target{ImageType: args.Int("output_type"), DType: args.DType("dtype")}
	if !raster.Supports(target.DType) {
		return nil, op.BadArg("dtype", "must be an integer of up to 32 bits, FLOAT or FLOAT64, not %v", target.DType)
	}
	if args.Bool("palette_indices") {
		if args.Has("output_type") && target.ImageType != op.Gray && target.ImageType != op.AnyData {
			return nil, op.BadArg("palette_indices", `gives one channel, so "output_type" can only be GRAY or ANY_DATA`)
		}
		target.ImageType = raster.Indices
	}
	return imageDecoder{picker, target}, nil
}

func (imageDecoder) Defers() {}

func (d imageDecoder) Run(ctx *op.Context) ([]*op.Batch, error) {
	images, err := readHeaders(ctx, d.target, true)
	if err != nil {
		return nil, err
	}
	if d.picker != nil {
		if images.windows, err = d.picker.Regions(ctx, images.shapes(images.windows)); err != nil {
			return nil, err
		}
	}
	return []*op.Batch{{DType: d.target.DType, Layout: "HWC", Shapes: images.shapes(images.windows),
		Device: ctx.Device, Pending: images}}, nil
}
