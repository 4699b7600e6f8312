package core

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"godali/core/internal/exec"
	"godali/core/internal/graph"
)

const (
	checkpointFormat = "godali checkpoint"
	// checkpointVersion grows when an older release would misread a checkpoint.
	checkpointVersion = 1
)

type checkpointHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// checkpoint is stored as JSON. Bindings may add keys of their own.
type checkpoint struct {
	checkpointHeader
	Graph graph.Signature `json:"graph"`
	exec.State
}

// Checkpoint returns the pipeline's place as JSON: that after the batches that Run has returned,
// less the last unused ones, which the caller has only fetched ahead. It waits for no batch.
func (p *Pipeline) Checkpoint(unused int) ([]byte, error) {
	state, err := p.executor.State(unused)
	if err != nil {
		return nil, err
	}
	return json.Marshal(checkpoint{checkpointHeader{checkpointFormat, checkpointVersion}, p.signature(), state})
}

// Restore goes on from a checkpoint of the same graph and datasets, with its random numbers. Threads,
// devices, the batch size and the number of shards may differ. Data that was fed is discarded.
func (p *Pipeline) Restore(data []byte) error {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var stored checkpoint
	switch err := json.Unmarshal(data, &stored.checkpointHeader); {
	case err != nil:
		return fmt.Errorf("this is not a checkpoint of godali: %w", err)
	case stored.Format != checkpointFormat || stored.Version < 1:
		return errors.New("this is not a checkpoint of godali: it names no format and version")
	case stored.Version > checkpointVersion:
		return fmt.Errorf("the checkpoint has version %d, but this release reads only up to %d", stored.Version, checkpointVersion)
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return fmt.Errorf("the checkpoint is damaged: %w", err)
	}
	if difference := differenceOf(stored.Graph, p.signature()); difference != "" {
		return errors.New("the checkpoint is of another graph: " + difference)
	}
	return p.executor.Restore(stored.State, p.seeded)
}

// differenceOf describes the first difference of two graphs, if they have one.
func differenceOf(stored, own graph.Signature) string {
	for i := range max(len(stored.Calls), len(own.Calls)) {
		switch {
		case i == len(stored.Calls):
			return "it has no " + own.Calls[i].Operator
		case i == len(own.Calls):
			return "it also has " + stored.Calls[i].Operator
		}
		was, is := stored.Calls[i], own.Calls[i]
		switch {
		case was.Operator != is.Operator:
			return fmt.Sprintf("it has %s where this one has %s", was.Operator, is.Operator)
		case !slices.Equal(was.Inputs, is.Inputs):
			return fmt.Sprintf("its %s has other inputs", is.Operator)
		}
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(was.Args)), slices.Sorted(maps.Keys(is.Args))) {
			if was.Args[name] != is.Args[name] {
				return fmt.Sprintf("argument %q of %s is %s there, and %s here", name, is.Operator,
					cmp.Or(was.Args[name], "the default"), cmp.Or(is.Args[name], "the default"))
			}
		}
	}
	if !slices.Equal(stored.Outputs, own.Outputs) {
		return "it has other outputs"
	}
	return ""
}
