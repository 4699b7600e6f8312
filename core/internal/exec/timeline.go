package exec

import (
	"time"

	"godali/internal/device"
)

// stage is what a job is doing on the host: the index of a step, or one of these.
type stage int

const (
	scheduling stage = -1 - iota
	submitting
	waitingForThread
	waitingForGPU
	waitingForRoom
)

// What a stream does, besides running a named kernel.
const (
	uploadLabel   = "upload"
	computeLabel  = "compute"
	consumerLabel = "wait for the consumer's stream"
)

type hostSpan struct {
	stage stage
	start time.Time
}

type gpuSpan struct {
	label    string
	start    time.Time
	duration time.Duration
}

// timeline is the record of one job. Each host span lasts until the next, or until ended.
type timeline struct {
	host  []hostSpan
	ended time.Time
	gpu   []gpuSpan

	samples, retries, fallbacks int
}

// enter starts a stage and returns the one that it ends.
func (t *timeline) enter(next stage) (previous stage) {
	if len(t.host) > 0 {
		if previous = t.host[len(t.host)-1].stage; previous == next {
			return previous
		}
	}
	t.host = append(t.host, hostSpan{next, time.Now()})
	return previous
}

func (t *timeline) end() { t.ended = time.Now() }

func (t *timeline) duration(span int) time.Duration {
	if span+1 < len(t.host) {
		return t.host[span+1].start.Sub(t.host[span].start)
	}
	return t.ended.Sub(t.host[span].start)
}

// addGPUSpans reads the events of a finished segment, whose stream was idle when it was submitted.
func (t *timeline) addGPUSpans(gpu device.Device, start time.Time, events []device.Event, labels []string) error {
	for i, label := range labels {
		duration, err := gpu.Elapsed(events[i], events[i+1])
		if err != nil {
			return err
		}
		t.gpu = append(t.gpu, gpuSpan{label, start, duration})
		start = start.Add(duration)
	}
	return nil
}
