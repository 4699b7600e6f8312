package readers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"godali/core/internal/dataset/coco"
	"godali/core/internal/dataset/files"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	flag := func(name, doc string) op.Arg { return op.Arg{Name: name, Type: op.Bool, Default: false, Doc: doc} }
	op.Register(op.Schema{
		Name: "readers.coco",
		Doc: "Reads images with their objects, from annotations in COCO's format.\n\n" +
			"The outputs are the image files, float32 boxes of shape (objects, 4), which are clipped to the image, " +
			"and int32 labels. Then come polygons and vertices, or pixel masks, and image ids, if they are asked for.",
		Example: `jpegs, boxes, labels = fn.readers.coco(file_root="val2017", annotations_file="val.json", ratio=True, ltrb=True)`,
		Outputs: []string{"images", "boxes", "labels"},
		CPUOnly: true,
		Args: slices.Concat([]op.Arg{
			{Name: "file_root", Type: op.String, Doc: "The folder that the images' names start from."},
			{Name: "annotations_file", Type: op.String, Default: "", Doc: "The JSON file."},
			{Name: "images", Type: op.Strings, Doc: "The names of the images to read, in order. By default all are, in the order of their ids."},
			flag("ltrb", "Gives boxes as left, top, right and bottom, rather than x, y, width and height."),
			flag("ratio", "Gives boxes and vertices as fractions of the image's size."),
			{Name: "size_threshold", Type: op.Float, Default: 0.1, Doc: "Objects that are narrower or lower than this many pixels are left out."},
			flag("skip_empty", "Leaves out the images that have no object."),
			{Name: "include_iscrowd", Type: op.Bool, Default: true, Doc: "Keeps the objects that are marked as crowds."},
			flag("avoid_class_remapping", "Takes a category's id for its label, rather than its place in the file, from 1."),
			flag("polygon_masks", "Adds polygons, each as its object's number, its first vertex and the one after its last; and the vertices, as x and y."),
			flag("pixelwise_masks", "Adds an int32 mask laid out HWC, with the highest label of the objects at each pixel, or 0."),
			flag("image_ids", "Adds each image's id, as int32."),
			{Name: "preprocessed_annotations", Type: op.String, Default: "",
				Doc: "A folder of saved annotations, to read in place of annotations_file. They keep the form that they were saved in."},
			flag("save_preprocessed_annotations", "Saves the annotations in DALI's binary form, which loads faster."),
			{Name: "save_preprocessed_annotations_dir", Type: op.String, Default: "", Doc: "The local folder to save them in."},
			flag("masks", "The old form of polygon_masks, whose polygons count coordinates rather than vertices."),
			flag("save_img_ids", "The old name of image_ids."),
			{Name: "meta_files_path", Type: op.String, Doc: "The old name of preprocessed_annotations."},
			flag("dump_meta_files", "The old name of save_preprocessed_annotations."),
			{Name: "dump_meta_files_path", Type: op.String, Doc: "The old name of save_preprocessed_annotations_dir."},
		}, sharedArgs),
		New: newCOCO,
	})
}

type cocoDataset struct {
	coco.Options
	root, annotations, saved, saveTo string
	ids, countsCoordinates           bool

	*coco.Dataset
	list *files.List
}

func newCOCO(args op.Args) (op.Operator, error) {
	d := cocoDataset{
		Options: coco.Options{Names: args.Strings("images"), SizeThreshold: float32(args.Float("size_threshold")),
			LTRB: args.Bool("ltrb"), Ratio: args.Bool("ratio"), SkipEmpty: args.Bool("skip_empty"),
			Crowds: args.Bool("include_iscrowd"), KeepClass: args.Bool("avoid_class_remapping"),
			Polygons: args.Bool("polygon_masks") || args.Bool("masks"), Pixels: args.Bool("pixelwise_masks")},
		root: args.String("file_root"), annotations: args.String("annotations_file"),
		saved:  cmp.Or(args.String("preprocessed_annotations"), args.String("meta_files_path")),
		saveTo: cmp.Or(args.String("save_preprocessed_annotations_dir"), args.String("dump_meta_files_path")),
		ids:    args.Bool("image_ids") || args.Bool("save_img_ids"), countsCoordinates: args.Bool("masks"),
	}
	save := args.Bool("save_preprocessed_annotations") || args.Bool("dump_meta_files")
	switch {
	case (d.annotations == "") == (d.saved == ""):
		return nil, errors.New(`needs either "annotations_file" or "preprocessed_annotations"`)
	case countOf(args.Bool("polygon_masks"), args.Bool("masks"), d.Pixels) > 1:
		return nil, errors.New(`takes only one of "polygon_masks", "masks" and "pixelwise_masks"`)
	case save && (d.saveTo == "" || storage.IsRemote(d.saveTo)):
		return nil, op.BadArg("save_preprocessed_annotations_dir", "must name a local folder")
	case !save:
		d.saveTo = ""
	}
	for _, name := range []string{"images", "ltrb", "ratio", "size_threshold", "skip_empty", "include_iscrowd", "avoid_class_remapping"} {
		if d.saved != "" && args.Has(name) {
			return nil, op.BadArg(name, `cannot be used with "preprocessed_annotations": give it when saving them`)
		}
	}
	return declare(args, 3+countOf(d.Polygons, d.Polygons, d.Pixels, d.ids), d.open)
}

func (d *cocoDataset) load(store *storage.Store) (err error) {
	if d.saved != "" {
		if d.Dataset, err = coco.Load(store, d.saved, d.Options, d.ids); err != nil {
			return fmt.Errorf("preprocessed_annotations %w", err)
		}
		return nil
	}
	text, err := store.OpenText(context.Background(), d.annotations)
	if err != nil {
		return fmt.Errorf("annotations_file %w", err)
	}
	defer text.Close()
	if d.Dataset, err = coco.Parse(text, d.Options); err != nil {
		return fmt.Errorf("annotations_file %q: %w", d.annotations, err)
	}
	return nil
}

func (d cocoDataset) open(store *storage.Store) (_ dataset, err error) {
	if err := d.load(store); err != nil {
		return dataset{}, err
	}
	if len(d.Images) == 0 {
		return dataset{}, fmt.Errorf("%q leaves no image to read", d.annotations+d.saved)
	}
	names := make([]string, len(d.Images))
	for i, image := range d.Images {
		if names[i] = image.Name; d.ids && int64(int32(image.ID)) != image.ID {
			return dataset{}, fmt.Errorf("%q: the id %d of %q does not fit in the 32 bits of image_ids", d.annotations, image.ID, image.Name)
		}
	}
	if d.saveTo != "" {
		if err := d.Save(d.saveTo, d.Options, d.ids); err != nil {
			return dataset{}, fmt.Errorf("cannot save the annotations: %w", err)
		}
	}
	if d.list, err = files.FromNames(store, d.root, names, nil); err != nil {
		return dataset{}, err
	}
	opened := dataset{size: len(names), name: d.list.Name, read: d.read, computes: d.Pixels}
	if d.Pixels {
		opened.layouts = map[int]string{3: "HWC"}
	}
	return opened, nil
}

func (d *cocoDataset) read(s *sample) error {
	image, next := &d.Images[s.index], 3
	err := cmp.Or(s.readFile(0, d.list, s.index),
		put(s, 1, tensor.Float32, image.Boxes, len(image.Boxes), 4),
		put(s, 2, tensor.Int32, image.Labels, len(image.Labels)))
	switch {
	case err != nil:
	case d.Polygons:
		err, next = d.readPolygons(s, image), 5
	case d.Pixels:
		err, next = d.readPixels(s, image), 4
	}
	if err != nil || !d.ids {
		return err
	}
	return put(s, next, tensor.Int32, []int32{int32(image.ID)}, 1)
}

func (d *cocoDataset) readPolygons(s *sample, image *coco.Image) error {
	data, err := s.reserve(3, tensor.Int32, len(image.Polygons), 3)
	if err != nil {
		return err
	}
	for i, polygon := range image.Polygons {
		if d.countsCoordinates {
			polygon[1], polygon[2] = 2*polygon[1], 2*polygon[2]
		}
		as[[3]int32](data)[i] = polygon
	}
	return put(s, 4, tensor.Float32, image.Vertices, len(image.Vertices), 2)
}

func (d *cocoDataset) readPixels(s *sample, image *coco.Image) error {
	data, err := s.reserve(3, tensor.Int32, image.Height, image.Width, 1)
	if err != nil {
		return err
	}
	if err := s.painter.Paint(image, as[int32](data)); err != nil {
		return fmt.Errorf("%s: the annotations of %s: %w", d.annotations+d.saved, image.Name, err)
	}
	return nil
}
