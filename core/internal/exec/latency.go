package exec

import (
	"runtime"

	"godali/core/internal/graph"
	"godali/core/internal/op"
	"godali/internal/device"
)

// onDemand reports whether the consumer waits for each batch from start to end, so that processor
// time is well spent on hiding the time to wake. Only the readers then run ahead, by one batch.
func (e *Executor) onDemand() bool { return e.OnGPU == 1 }

// spinFor polls a channel for a while, if that leaves processors for the work.
func (e *Executor) spinFor(closing <-chan struct{}) {
	if !e.onDemand() || runtime.GOMAXPROCS(0) < 4 {
		return
	}
	device.Spin(func() bool {
		select {
		case <-closing:
			return true
		default:
			return false
		}
	})
}

func (r *run) awaitDemand(step *graph.Step) {
	if _, reads := step.Operator.(op.Reader); r.onDemand() && !reads {
		r.awaitAdmission()
	}
}
