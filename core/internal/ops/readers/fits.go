package readers

import (
	"slices"

	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name: "experimental.readers.fits",
		Doc: "Reads images from FITS files, with one output for each of hdu_indices.\n\n" +
			"BSCALE and BZERO are applied. Images may be compressed without loss, by RICE_1, GZIP_1 or GZIP_2.",
		Example: `images = fn.experimental.readers.fits(file_root="sky", hdu_indices=[1])`,
		Outputs: []string{"images"},
		Args: slices.Concat(arrayFileArgs("*.fits"), []op.Arg{
			{Name: "hdu_indices", Type: op.Ints, Default: []int{2}, Doc: "The units to read, where the primary one is 1."},
			{Name: "dtypes", Type: op.Ints, Doc: "The type to convert each output to. By default it is that of the files."},
		}, sharedArgs),
		New: newFITS,
	})
}

func newFITS(args op.Args) (op.Operator, error) {
	units := args.Ints("hdu_indices")
	if len(units) == 0 || slices.Min(units) < 1 {
		return nil, op.BadArg("hdu_indices", "must be one or more numbers from 1 up, not %v", units)
	}
	dtypes, err := outputTypes(args, len(units), tensor.NoType)
	if err != nil {
		return nil, err
	}
	if err := checkNaming(args, "file_filter"); err != nil {
		return nil, err
	}
	return declare(args, len(units), func(store *storage.Store) (dataset, error) {
		list, err := findArrayFiles(store, args)
		if err != nil {
			return dataset{}, err
		}
		return dataset{size: list.Len(), name: list.Name, computes: true, read: func(s *sample) error {
			file, err := list.Open(s.wanted, s.index, storage.Whole)
			if err == nil {
				defer file.Close()
			}
			for output := 0; err == nil && output < len(units); output++ {
				err = s.readFITS(&file, int(units[output]), output, dtypes[output])
			}
			if err != nil {
				return cannotRead(list.Path(s.index), err)
			}
			return nil
		}}, nil
	})
}

func (s *sample) readFITS(file *storage.File, unit, output int, dtype tensor.DType) error {
	image, err := s.array.ReadFITS(file, unit, s.allocate)
	if err != nil {
		return err
	}
	stored := s.array.DType
	s.set(output, stored, image.Data, s.array.Shape...)
	if image.Scale == 1 && image.Zero == 0 {
		return s.convert(output, dtype)
	}
	// Scaled values get the smallest float that holds every stored one, as in astropy.
	if dtype == tensor.NoType {
		if dtype = tensor.Float64; stored.Size() <= 2 || stored == tensor.Float32 {
			dtype = tensor.Float32
		}
	}
	return s.rescale(output, dtype, image.Scale, image.Zero)
}
