package exec

import (
	"sync"
	"sync/atomic"

	"godali/core/internal/memory"
	"godali/core/internal/op"
)

const (
	// More batches than Config.OnGPU compute at once only while together they take less than this.
	budget = 768 << 20
	// These batches are read and uploaded, which takes little GPU memory, while they wait their turn.
	readAhead = 3
)

// footprint is what the batches so far have needed.
type footprint struct {
	// batch is the most that one has held on either side, and output the latest one's largest
	// result on the GPU.
	batch, output atomic.Int64
}

// admission is a job's leave to take GPU memory for computing.
type admission struct {
	admitted chan struct{}
	once     sync.Once
}

func (a *admission) letIn() { a.once.Do(func() { close(a.admitted) }) }

// room returns how many batches may be started and not handed over, and how many of those may
// compute on the GPU.
func (e *Executor) room() (started, computing int) {
	size := e.footprint.batch.Load()
	switch {
	case e.oneAtATime:
		return 1, 1
	case e.OnGPU == 0:
		return e.window, e.window
	case size == 0:
		// The first batch shows what a batch needs.
		return 1, 1
	}
	computing = max(e.OnGPU, min(int(budget/size), e.InFlight-readAhead))
	return min(e.window, computing+readAhead), computing
}

func (e *Executor) reach() int {
	started, _ := e.room()
	return started
}

func (e *Executor) admitJobs() {
	_, computing := e.room()
	for _, job := range e.jobs[:min(computing, len(e.jobs))] {
		job.letIn()
	}
}

// awaitAdmission sends the run's inputs ahead if it has to wait.
func (r *run) awaitAdmission() {
	select {
	case <-r.admitted:
		return
	default:
	}
	if err := r.sendInputs(); err != nil {
		panic(abort{err})
	}
	defer r.timeline.enter(r.timeline.enter(waitingForRoom))
	r.threads.release()
	r.spinFor(r.admitted)
	<-r.admitted
	if r.threads.acquire(r.iteration); r.cancelled.Load() {
		panic(abort{errCancelled})
	}
}

func (r *run) noteFootprint(outputs []*op.Batch) {
	onGPU, onHost, largest := 0, 0, 0
	for _, block := range r.blocks {
		if block.Kind == memory.Device {
			onGPU += block.Size
		} else {
			onHost += block.Size
		}
	}
	for _, output := range outputs {
		if last := output.Len() - 1; last >= 0 && output.Blocks[0].Kind == memory.Device {
			largest = max(largest, int(output.Addrs[last]-output.Addrs[0])+output.Size(last))
		}
	}
	r.footprint.output.Store(int64(largest))
	if r.footprint.batch.Load() == 0 {
		r.settles = true
	}
	if held := int64(max(onGPU, onHost, 1)); held > r.footprint.batch.Load() {
		r.footprint.batch.Store(held)
	}
}
