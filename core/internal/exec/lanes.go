package exec

import (
	"sync"

	"godali/internal/device"
)

// lane is a stream, with events to time its work.
type lane struct {
	stream device.Stream
	events []device.Event
}

func (l *lane) event(gpu device.Device, index int) (device.Event, error) {
	for len(l.events) <= index {
		event, err := gpu.NewEvent()
		if err != nil {
			return 0, err
		}
		l.events = append(l.events, event)
	}
	return l.events[index], nil
}

// lanes keeps the lanes that no batch is using.
type lanes struct {
	gpu  device.Device
	mu   sync.Mutex
	idle []*lane
}

func (l *lanes) take() (*lane, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := len(l.idle) - 1; last >= 0 {
		taken := l.idle[last]
		l.idle = l.idle[:last]
		return taken, nil
	}
	stream, err := l.gpu.NewStream()
	return &lane{stream: stream}, err
}

func (l *lanes) put(idle *lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, idle)
}

// close drops errors: they mean that the CUDA context is gone, and the streams with it.
func (l *lanes) close() {
	for _, lane := range l.idle {
		for _, event := range lane.events {
			_ = l.gpu.DestroyEvent(event)
		}
		_ = l.gpu.DestroyStream(lane.stream)
	}
}
