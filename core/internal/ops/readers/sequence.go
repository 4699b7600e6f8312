package readers

import (
	"fmt"
	"slices"

	"godali/core/internal/dataset/files"
	"godali/core/internal/dataset/storage"
	"godali/core/internal/op"
	_ "godali/core/internal/ops/decoders" // registers the operator that decodes the frames
	"godali/core/tensor"
)

func init() {
	op.Register(op.Schema{
		Name: "readers.sequence",
		Doc: "Reads and decodes runs of frames, laid out FHWC, from folders of images.\n\n" +
			"Each folder of file_root is a stream, whose frames are its files in sorted order. A sequence lies within one stream.",
		Example: `clips = fn.readers.sequence(file_root="frames", sequence_length=8, stride=2)`,
		Outputs: []string{"sequences"},
		CPUOnly: true,
		Args: slices.Concat([]op.Arg{
			{Name: "file_root", Type: op.String, Required: true, Doc: "The folder of streams."},
			{Name: "sequence_length", Type: op.Int, Required: true, Doc: "The number of frames in a sequence."},
			{Name: "step", Type: op.Int, Default: 1, Doc: "The distance between the first frames of one sequence and the next."},
			{Name: "stride", Type: op.Int, Default: 1, Doc: "The distance between the frames of a sequence."},
			{Name: "image_type", Type: op.ImageType, Default: op.RGB, Doc: "The colours of the result."},
		}, sharedArgs),
		New: newSequence,
	})
}

// sequence is a reader with an output for each frame, and a decoder that joins them.
type sequence struct {
	*reader
	declared    declared
	decoder     op.Operator
	decoderArgs op.Args
}

func newSequence(args op.Args) (_ op.Operator, err error) {
	for _, name := range []string{"sequence_length", "step", "stride"} {
		if value := args.Int(name); value < 1 || value > 1<<30 {
			return nil, op.BadArg(name, "must be from 1 to %d, not %d", 1<<30, value)
		}
	}
	open := func(store *storage.Store) (dataset, error) { return openStreams(store, args) }
	s, schema := sequence{declared: declared{args, args.Int("sequence_length"), open}}, op.Lookup("decoders.image")
	if s.decoderArgs, err = op.NewArgs(schema, 1, map[string]any{"output_type": args.Int("image_type")}, nil); err != nil {
		return nil, err
	}
	if s.decoder, err = schema.New(s.decoderArgs); err != nil {
		return nil, err
	}
	return s, samplingOptions(args).Check()
}

func openStreams(store *storage.Store, args op.Args) (dataset, error) {
	root, length, stride := args.String("file_root"), args.Int("sequence_length"), args.Int("stride")
	list, err := files.FromFolders(store, root, files.Filters{Files: []string{"[^.]*"}})
	if err != nil {
		return dataset{}, err
	}
	var firsts []int
	for start, end := 0, 0; start < list.Len(); start = end {
		for end < list.Len() && list.Label(end) == list.Label(start) {
			end++
		}
		for first := start; first+(length-1)*stride < end; first += args.Int("step") {
			firsts = append(firsts, first)
		}
	}
	if len(firsts) == 0 {
		return dataset{}, fmt.Errorf("no folder of file_root %q has the %d frames that a sequence spans", root, (length-1)*stride+1)
	}
	return dataset{
		size:   len(firsts),
		name:   func(index int) string { return list.Name(firsts[index]) },
		source: func(index, frame int) string { return list.Name(firsts[index] + frame*stride) },
		read: func(s *sample) (err error) {
			for frame := 0; err == nil && frame < length; frame++ {
				err = s.readFile(frame, list, firsts[s.index]+frame*stride)
			}
			return err
		},
	}, nil
}

func (s sequence) Start(env op.Env) (_ op.Operator, err error) {
	s.reader, err = s.declared.start(env)
	return s, err
}

// frameRuntime names the frame in a decoder's errors.
type frameRuntime struct {
	op.Runtime
	file func(i int) string
}

func (r frameRuntime) Fail(i int, cause error) {
	r.Runtime.Fail(i, fmt.Errorf("%s: %w", r.file(i), cause))
}

func (s sequence) decode(ctx *op.Context, encoded *op.Batch) (*op.Batch, error) {
	outputs, err := s.decoder.Run(&op.Context{Runtime: frameRuntime{ctx.Runtime, encoded.Source},
		Args: s.decoderArgs, Samples: ctx.Samples, Inputs: []*op.Batch{encoded}})
	if err != nil {
		return nil, err
	}
	if outputs[0].Pending != nil && !ctx.Failed() {
		return outputs[0].Pending.Compute(nil)
	}
	return outputs[0], nil
}

func (s sequence) Run(ctx *op.Context) ([]*op.Batch, error) {
	encoded, err := s.reader.Run(ctx)
	if err != nil {
		return nil, err
	}
	frames, shapes := make([]*op.Batch, len(encoded)), tensor.NewShapes(ctx.Len(), 4)
	for f := range frames {
		if frames[f], err = s.decode(ctx, encoded[f]); err != nil || ctx.Failed() {
			return nil, err
		}
		for i := range ctx.Len() {
			first, shape := frames[0].Shapes.At(i), frames[f].Shapes.At(i)
			if !slices.Equal(first, shape) {
				ctx.Fail(i, fmt.Errorf("%s has the shape %v, but %s has %v", encoded[f].Source(i), shape, encoded[0].Source(i), first))
			}
			shapes.At(i)[0] = len(frames)
			copy(shapes.At(i)[1:], first)
		}
	}
	if ctx.Failed() {
		return nil, op.ErrSamples
	}
	sequences, err := ctx.NewBatch(tensor.CPU, tensor.Uint8, shapes, "FHWC")
	if err != nil {
		return nil, err
	}
	ctx.Parallel(ctx.Len(), 1, func(i, _ int) {
		for f, frame := range frames {
			copy(sequences.Bytes(i)[f*frame.Size(i):], frame.Bytes(i))
		}
	})
	sequences.Source = encoded[0].Source
	return []*op.Batch{sequences}, nil
}
