package main

// #include "internal.h"
import "C"

import (
	"context"
	"encoding/json"
	"strings"

	"godali/core"
)

//export pipelineReport
func pipelineReport(id C.uint64_t, kind C.int32_t, text **C.char) *C.godali_error {
	return withPipeline(id, endless, func(_ context.Context, p *core.Pipeline, _ int) error {
		if err := required("text", text); err != nil {
			return err
		}
		collectLoans()
		var report strings.Builder
		err := writeReport(&report, p, kind)
		if err == nil {
			*text = C.CString(report.String())
		}
		return err
	})
}

func writeReport(to *strings.Builder, p *core.Pipeline, kind C.int32_t) error {
	switch kind {
	case C.GODALI_REPORT_PLAN:
		to.WriteString(p.Explain())
	case C.GODALI_REPORT_WARNINGS:
		to.WriteString(strings.Join(p.Warnings(), "\n"))
	case C.GODALI_REPORT_STATS:
		return json.NewEncoder(to).Encode(p.Stats())
	case C.GODALI_REPORT_READERS:
		return json.NewEncoder(to).Encode(readerMeta(p))
	case C.GODALI_REPORT_PROGRESS:
		return json.NewEncoder(to).Encode(progress(p))
	case C.GODALI_REPORT_ERRORS:
		return json.NewEncoder(to).Encode(badSamples(p))
	case C.GODALI_REPORT_TRACE:
		return p.Trace(to)
	default:
		return invalid("%d is not a report", kind)
	}
	return nil
}

// readerMeta has the keys of DALI's reader_meta.
func readerMeta(p *core.Pipeline) map[string]map[string]any {
	all := map[string]map[string]any{}
	for name, info := range p.Readers() {
		all[name] = map[string]any{
			"epoch_size": info.EpochSize, "epoch_size_padded": info.EpochSizePadded,
			"number_of_shards": info.Shards, "shard_id": info.ShardID,
			"pad_last_batch": info.PadLastBatch, "stick_to_shard": info.StickToShard,
		}
	}
	return all
}

func progress(p *core.Pipeline) map[string]map[string]any {
	all := map[string]map[string]any{}
	for name, at := range p.Progress() {
		all[name] = map[string]any{"epoch": at.Epoch, "read": at.Read, "samples": at.Samples,
			"fewest": at.Fewest, "most": at.Most, "shuffled": at.Shuffled, "padded": at.Padded}
	}
	return all
}

func badSamples(p *core.Pipeline) []map[string]string {
	all := []map[string]string{}
	for _, bad := range p.Errors() {
		all = append(all, map[string]string{"source": bad.Source, "operator": bad.Operator, "cause": bad.Cause.Error()})
	}
	return all
}
