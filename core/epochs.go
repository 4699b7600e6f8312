package core

import (
	"cmp"
	"fmt"

	"godali/core/internal/dataset/sampling"
	"godali/core/internal/exec"
	"godali/core/internal/graph"
	"godali/core/internal/op"
)

// ReaderInfo describes a reader's dataset and shard.
type ReaderInfo = op.ReaderInfo

// Progress is a reader's place in its epoch.
type Progress = sampling.Progress

// Readers describes each reader by its name. A reader without a name has its operator's.
func (p *Pipeline) Readers() map[string]ReaderInfo {
	readers := map[string]ReaderInfo{}
	for _, step := range p.plan.Steps {
		if reader, ok := step.Operator.(op.Reader); ok {
			readers[readerName(step)] = reader.Info()
		}
	}
	return readers
}

func readerName(step *graph.Step) string {
	return cmp.Or(step.Node.Name, fmt.Sprintf("%s_%d", step.Node.Schema.Name, step.Index))
}

// Progress returns each reader's place after the batches that Run has returned, by its name.
func (p *Pipeline) Progress() map[string]Progress {
	all := map[string]Progress{}
	for step, progress := range p.executor.Progress() {
		all[readerName(step)] = progress
	}
	return all
}

// SetEpoch makes the next batch the first of an epoch. Data that was fed is discarded.
func (p *Pipeline) SetEpoch(epoch int64) error { return p.executor.SetEpoch(epoch) }

// PadEpochs makes all readers behave from now on as with pad_last_batch. It serves a consumer that
// cuts off or drops an epoch's last batch, and would else lose the next epoch's first samples.
func (p *Pipeline) PadEpochs() error { return p.executor.PadEpochs() }

// ErrorPolicy says what becomes of a batch with a bad sample.
type ErrorPolicy = exec.ErrorPolicy

// The policies. Under the last two, a batch that would be empty gets one substitute.
const (
	Raise      = exec.Raise      // the batch gives an error
	Skip       = exec.Skip       // the batch is shorter
	Substitute = exec.Substitute // another sample takes the place
)

// BadSample is a sample that an operator could not make.
type BadSample struct {
	// Source is the sample's file, or else its place in the data that was fed.
	Source   string
	Operator string
	Cause    error
}

// Errors lists the bad samples of the batches that Run has returned, each once.
func (p *Pipeline) Errors() []BadSample {
	var all []BadSample
	for _, bad := range p.executor.BadSamples() {
		source := cmp.Or(bad.Source, fmt.Sprintf("sample %d of batch %d", bad.Slot, bad.Iteration))
		all = append(all, BadSample{source, bad.Node.Schema.Name, bad.Cause})
	}
	return all
}
