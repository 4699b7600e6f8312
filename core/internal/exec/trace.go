package exec

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// traceEvent is an entry of the Trace Event Format, which Perfetto opens. Times are microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Phase    string         `json:"ph"`
	Process  int            `json:"pid"`
	Track    int            `json:"tid"`
	Start    float64        `json:"ts"`
	Duration float64        `json:"dur"`
	Args     map[string]any `json:"args"`
}

// WriteTrace writes the timeline of the latest batches.
func (e *Executor) WriteTrace(to io.Writer) error {
	e.stats.mu.Lock()
	batches := e.stats.recent
	e.stats.mu.Unlock()

	// Batches in flight together get different tracks: one for the host, and one for the GPU.
	const consumerTrack = 1
	names := []string{"consumer"}
	for lane := range e.InFlight {
		if names = append(names, fmt.Sprint("host ", lane)); e.GPU != nil {
			names = append(names, fmt.Sprint("GPU ", lane))
		}
	}
	var events []traceEvent
	for i, name := range names {
		events = append(events, traceEvent{Name: "thread_name", Phase: "M", Process: 1, Track: consumerTrack + i,
			Args: map[string]any{"name": name}})
	}
	for _, batch := range batches {
		add := func(name string, track int, start time.Time, duration time.Duration) {
			events = append(events, traceEvent{name, "X", 1, track, float64(start.Sub(e.stats.created)) / 1e3,
				float64(duration) / 1e3, map[string]any{"iteration": batch.iteration}})
		}
		add("wait for a batch", consumerTrack, batch.asked, batch.taken.Sub(batch.asked))
		track := consumerTrack + 1 + int(batch.iteration%int64(e.InFlight))*((len(names)-1)/e.InFlight)
		for i, span := range batch.host {
			add(e.stats.names[span.stage], track, span.start, batch.duration(i))
		}
		for _, span := range batch.gpu {
			add(span.label, track+1, span.start, span.duration)
		}
	}
	return json.NewEncoder(to).Encode(map[string]any{"traceEvents": events})
}
