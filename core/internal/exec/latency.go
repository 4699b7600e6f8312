package exec

import (
	"runtime"

	"godali/internal/device"
)

// onDemand reports whether the consumer waits for each batch from start to end, so that processor
// time is well spent on hiding the time to wake.
func (e *Executor) onDemand() bool { return e.InFlight == 1 && e.GPU != nil }

func (e *Executor) spinFor(first *job) {
	// The job must be left a processor.
	if !e.onDemand() || runtime.GOMAXPROCS(0) < 4 {
		return
	}
	device.Spin(func() bool {
		select {
		case <-first.done:
			return true
		default:
			return false
		}
	})
}
