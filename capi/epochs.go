package main

// #include "internal.h"
import "C"

import (
	"context"

	"godali/core"
)

//export pipelineSetEpoch
func pipelineSetEpoch(id C.uint64_t, epoch C.int64_t) *C.godali_error {
	return withPipeline(id, endless, func(_ context.Context, p *core.Pipeline, _ int) error {
		return p.SetEpoch(int64(epoch))
	})
}

//export pipelinePadEpochs
func pipelinePadEpochs(id C.uint64_t) *C.godali_error {
	return withPipeline(id, endless, func(_ context.Context, p *core.Pipeline, _ int) error { return p.PadEpochs() })
}

//export pipelineSeek
func pipelineSeek(id C.uint64_t, position C.int64_t, given *C.godali_key, count, ahead C.int32_t) *C.godali_error {
	return withPipeline(id, endless, func(_ context.Context, p *core.Pipeline, _ int) error {
		keys, err := convertAll("keys", given, count, func(key C.godali_key) (core.Key, error) {
			return core.Key{Seed: int64(key.seed), Rank: int64(key.rank)}, nil
		})
		if err != nil {
			return err
		}
		return p.SeekTo(int64(position), keys, ahead != 0)
	})
}

//export pipelineCheckpoint
func pipelineCheckpoint(id C.uint64_t, unused C.int32_t, text **C.char) *C.godali_error {
	return withPipeline(id, endless, func(_ context.Context, p *core.Pipeline, _ int) error {
		if err := required("text", text); err != nil {
			return err
		}
		checkpoint, err := p.Checkpoint(int(unused))
		if err == nil {
			*text = C.CString(string(checkpoint))
		}
		return err
	})
}

//export pipelineRestore
func pipelineRestore(id C.uint64_t, text *C.char) *C.godali_error {
	return withPipeline(id, endless, func(_ context.Context, p *core.Pipeline, _ int) error {
		if err := required("text", text); err != nil {
			return err
		}
		return p.Restore([]byte(C.GoString(text)))
	})
}
