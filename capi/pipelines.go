package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"context"
	"slices"

	"godali/core"
	"godali/cudaops/driver"
)

// pipeline is built in the background, so that the wait for a slow listing can be given up.
type pipeline struct {
	outputs int
	built   chan struct{}
	result  *core.Pipeline
	err     error
}

var pipelines = newTable[pipeline]("pipeline")

func (p *pipeline) await(ctx context.Context) (*core.Pipeline, error) {
	select {
	case <-p.built:
		return p.result, p.err
	default:
	}
	select {
	case <-p.built:
		return p.result, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pipeline) close(ctx context.Context) error {
	built, err := p.await(ctx)
	switch {
	case built != nil:
		collectLoans()
		return built.Close(ctx)
	case err == ctx.Err():
		return err
	}
	return nil
}

const endless = -1

// withPipeline waits for the pipeline to be built. The timeout covers its use too.
func withPipeline(id C.uint64_t, timeout C.int32_t, use func(context.Context, *core.Pipeline, int) error) *C.godali_error {
	return guard(func() error {
		p, err := pipelines.get(id)
		if err != nil {
			return err
		}
		ctx, cancel := within(timeout)
		defer cancel()
		built, err := p.await(ctx)
		if err != nil {
			return err
		}
		return use(ctx, built, p.outputs)
	})
}

//export pipelineCreate
func pipelineCreate(given *C.godali_options, handle *C.godali_pipeline) *C.godali_error {
	return guard(func() error {
		if err := cmp.Or(sized("options", given), required("pipeline", handle)); err != nil {
			return err
		}
		options, outputs, err := optionsOf(given)
		if err != nil {
			return err
		}
		p := &pipeline{outputs: len(outputs), built: make(chan struct{})}
		go func() {
			defer close(p.built)
			p.err = recovering(func() (err error) {
				p.result, err = core.New(options, outputs...)
				return err
			})
		}()
		handle.id = pipelines.add(p)
		return nil
	})
}

func optionsOf(given *C.godali_options) (core.Options, []core.Output, error) {
	var uses resolver
	outputs, outputsErr := convertAll("outputs", given.outputs, given.output_count, uses.output)
	preserved, preservedErr := convertAll("preserved", given.preserved, given.preserved_count, uses.node)
	options := core.Options{BatchSize: int(given.batch_size), Threads: int(given.threads),
		PrefetchDepth: int(given.prefetch_depth), NoFuse: given.no_fuse != 0,
		MemoryLimit: int(given.memory_limit), Preserve: preserved, OnError: core.ErrorPolicy(given.on_error)}
	if given.max_errors != nil {
		limit := int(*given.max_errors)
		options.MaxErrors = &limit
	}
	if given.seed != nil {
		seed := int64(*given.seed)
		options.Seed = &seed
	}
	if given.device_id != nil {
		id := int(*given.device_id)
		options.DeviceID = &id
	} else if (uses.wantsGPU || slices.ContainsFunc(outputs, onGPU)) && core.GPUCount() > 0 {
		// The current GPU is this thread's, and another one builds the pipeline.
		id := driver.Current()
		options.DeviceID = &id
	}
	var guideErr error
	if given.guide.id != 0 {
		options.Guide, guideErr = builtPipeline(given.guide.id)
	}
	return options, outputs, cmp.Or(outputsErr, preservedErr, guideErr)
}

func builtPipeline(id C.uint64_t) (*core.Pipeline, error) {
	p, err := pipelines.get(id)
	if err != nil {
		return nil, err
	}
	return p.await(context.Background())
}

//export pipelineDescribe
func pipelineDescribe(id C.uint64_t, timeout C.int32_t, info *C.godali_pipeline_info) *C.godali_error {
	return withPipeline(id, timeout, func(_ context.Context, p *core.Pipeline, outputs int) error {
		if err := sized("info", info); err != nil {
			return err
		}
		*info = C.godali_pipeline_info{size: info.size, seed: C.int64_t(p.Seed()), device_id: C.int32_t(p.DeviceID()),
			threads: C.int32_t(p.Threads()), output_count: C.int32_t(outputs)}
		return nil
	})
}

//export pipelineFeed
func pipelineFeed(id, sourceID C.uint64_t, given *C.godali_data, stream C.godali_stream) *C.godali_error {
	return withPipeline(id, endless, func(_ context.Context, p *core.Pipeline, _ int) error {
		source, sourceErr := nodes.get(sourceID)
		data, dataErr := dataOf(given)
		if err := cmp.Or(sourceErr, dataErr); err != nil {
			return err
		}
		data.Stream = streamOf(stream)
		collectLoans()
		return p.Feed(source.Node, data)
	})
}

//export pipelinePrefetch
func pipelinePrefetch(id C.uint64_t) *C.godali_error {
	return withPipeline(id, endless, func(_ context.Context, p *core.Pipeline, _ int) error {
		collectLoans()
		p.Prefetch()
		return nil
	})
}

//export pipelineRun
func pipelineRun(id C.uint64_t, timeout C.int32_t, first *C.godali_batch, count C.int32_t) *C.godali_error {
	return withPipeline(id, timeout, func(ctx context.Context, p *core.Pipeline, outputs int) error {
		handles, err := array("batches", first, int(count))
		if err != nil {
			return err
		}
		if len(handles) != outputs {
			return invalid("count is %d, but the pipeline has %d outputs", count, outputs)
		}
		collectLoans()
		results, err := p.Run(ctx)
		for i, result := range results {
			handles[i].id = batches.add(&batch{Batch: result})
		}
		return err
	})
}

//export pipelineClose
func pipelineClose(id C.uint64_t, timeout C.int32_t) *C.godali_error {
	return guard(func() error {
		p, err := pipelines.get(id)
		if err != nil {
			return err
		}
		ctx, cancel := within(timeout)
		defer cancel()
		return p.close(ctx)
	})
}

//export pipelineRelease
func pipelineRelease(id C.uint64_t) *C.godali_error {
	return guard(func() error {
		p, err := pipelines.remove(id)
		if err == nil {
			go recovering(func() error { return p.close(context.Background()) })
		}
		return err
	})
}
