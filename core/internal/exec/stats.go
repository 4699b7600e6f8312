package exec

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"godali/core/internal/graph"
	"godali/core/internal/memory"
)

const (
	tracedBatches = 256
	// A consumer that waits less than this share of its time is the slowest part.
	consumerBoundBelow = 0.05
)

// Stats is an account of the batches handed over so far. Times are sums over batches, in seconds;
// batches overlap, so the sums may exceed Seconds.
type Stats struct {
	Batches int `json:"batches"`
	Samples int `json:"samples"`
	// Seconds runs from the first call of Run to the end of the last.
	Seconds float64 `json:"seconds"`
	// Bottleneck is "consumer" or a key of Stages, judged on the latest batches.
	Bottleneck string `json:"bottleneck"`
	// Stages has the host time of each operator, and "upload" and "compute" on the GPU.
	Stages map[string]float64 `json:"stages"`
	// Kernels is the mean time of each kernel in one batch, from a sample of the batches.
	Kernels map[string]float64 `json:"kernels"`
	Waits   Waits              `json:"waits"`
	Threads int                `json:"threads"`
	// ThreadSeconds is the time for which the threads have worked.
	ThreadSeconds float64 `json:"thread_seconds"`
	// InFlight is the most batches under way at once; it falls when memory is short.
	InFlight int `json:"in_flight"`
	// Fallbacks counts samples that took a slower path than their device's own.
	Fallbacks int `json:"fallbacks"`
	// Retries counts batches that ran again after the GPU had met such a sample.
	Retries int `json:"retries"`
	// Memory has the keys "host", "pinned" and "gpu".
	Memory map[string]MemoryStats `json:"memory"`
}

// Waits is the time spent in queues, in seconds.
type Waits struct {
	// Consumer is the time that callers of Run waited for a batch.
	Consumer float64 `json:"consumer"`
	// Ready is the time that finished batches waited for a caller.
	Ready float64 `json:"ready"`
	// Thread is the time that batches waited for their first thread.
	Thread float64 `json:"thread"`
	// ConsumerStream is the time that the GPU waited for the consumer to finish with a buffer.
	ConsumerStream float64 `json:"consumer_stream"`
}

// MemoryStats counts bytes of one kind of memory.
type MemoryStats struct {
	InUse    int `json:"in_use"`
	Reserved int `json:"reserved"`
	Peak     int `json:"peak"`
}

// record is a batch that was handed over.
type record struct {
	timeline
	iteration int64
	// asked and taken bound the consumer's wait for it.
	asked, taken time.Time
}

type recorder struct {
	names   map[stage]string
	created time.Time

	mu            sync.Mutex
	total         Stats
	kernelBatches int
	first, last   time.Time
	waited        time.Duration // for the batch that is not yet handed over
	recent        []*record
}

func newRecorder(plan *graph.Plan) *recorder {
	names := map[stage]string{scheduling: "schedule", submitting: "submit",
		waitingForThread: "wait for a thread", waitingForGPU: "wait for the GPU",
		waitingForRoom: "wait for earlier batches"}
	seen := map[string]bool{}
	for _, step := range plan.Steps {
		name := step.Node.Schema.Name
		if seen[name] {
			name = fmt.Sprintf("%s %%%d", name, step.Index)
		}
		names[stage(step.Index)], seen[name] = name, true
	}
	return &recorder{names: names, created: time.Now(),
		total: Stats{Stages: map[string]float64{}, Kernels: map[string]float64{}}}
}

// consumerWaited records a call of Run that began then and has returned, with or without a batch.
func (r *recorder) consumerWaited(began time.Time, got *job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last = time.Now(); r.first.IsZero() {
		r.first = began
	}
	if r.waited += r.last.Sub(began); got == nil {
		return
	}
	batch := &record{got.timeline, got.iteration, r.last.Add(-r.waited), r.last}
	r.waited = 0
	r.recent = append(r.recent[max(len(r.recent)+1-tracedBatches, 0):], batch)
	if r.addTo(&r.total, batch) {
		r.kernelBatches++
	}
}

func (r *recorder) addTo(stats *Stats, batch *record) (timedKernels bool) {
	stats.Batches++
	stats.Samples += batch.samples
	stats.Fallbacks += batch.fallbacks
	stats.Retries += batch.retries
	stats.Waits.Consumer += batch.taken.Sub(batch.asked).Seconds()
	stats.Waits.Ready += max(batch.asked.Sub(batch.ended), 0).Seconds()
	for i, span := range batch.host {
		switch seconds := batch.duration(i).Seconds(); span.stage {
		case waitingForThread:
			stats.Waits.Thread += seconds
		case waitingForGPU, waitingForRoom:
		default:
			stats.Stages[r.names[span.stage]] += seconds
		}
	}
	for _, span := range batch.gpu {
		switch seconds := span.duration.Seconds(); span.label {
		case consumerLabel:
			stats.Waits.ConsumerStream += seconds
		case uploadLabel, computeLabel:
			stats.Stages[span.label] += seconds
		default:
			stats.Stages[computeLabel] += seconds
			stats.Kernels[span.label] += seconds
			timedKernels = true
		}
	}
	return timedKernels
}

// bottleneck looks at the later half of the recent batches, which leaves out the warm-up.
func (r *recorder) bottleneck() string {
	batches := r.recent[len(r.recent)/2:]
	if len(batches) == 0 {
		return ""
	}
	recent := Stats{Stages: map[string]float64{}, Kernels: map[string]float64{}}
	for _, batch := range batches {
		r.addTo(&recent, batch)
	}
	elapsed := batches[len(batches)-1].taken.Sub(batches[0].asked).Seconds()
	// The consumer's own work is what holds up a buffer that its stream still reads.
	if recent.Waits.Consumer-recent.Waits.ConsumerStream < consumerBoundBelow*elapsed {
		return "consumer"
	}
	slowest := ""
	for _, name := range slices.Sorted(maps.Keys(recent.Stages)) {
		if recent.Stages[name] > recent.Stages[slowest] {
			slowest = name
		}
	}
	return slowest
}

// Stats returns the account so far.
func (e *Executor) Stats() Stats {
	r := e.stats
	r.mu.Lock()
	stats := r.total
	stats.Stages, stats.Kernels = maps.Clone(stats.Stages), maps.Clone(stats.Kernels)
	for name := range stats.Kernels {
		stats.Kernels[name] /= float64(r.kernelBatches)
	}
	stats.Seconds, stats.Bottleneck = r.last.Sub(r.first).Seconds(), r.bottleneck()
	r.mu.Unlock()

	stats.Threads, stats.ThreadSeconds = e.Threads, e.threads.busyTime().Seconds()
	stats.Memory = map[string]MemoryStats{}
	for name, kind := range map[string]memory.Kind{"host": memory.Host, "pinned": memory.Pinned, "gpu": memory.Device} {
		stats.Memory[name] = MemoryStats(e.pool.Usage(kind))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	stats.InFlight = e.reach()
	return stats
}
