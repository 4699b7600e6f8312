package exec

// forecast keeps the pipeline full across SetEpoch. A consumer that has left an epoch after some
// steps will likely leave the next one after as many, so the batches from there on are made as
// the first of the epoch after that. They are dropped if it does not.
type forecast struct {
	// course is expected to begin at its base. It is nil if nothing is expected.
	course *course
	// jumped is the iteration of the latest SetEpoch, and stride its distance from the one before.
	jumped, stride int64
}

func (c *course) from(iteration, epoch int64) *course {
	next := c.at(iteration)
	for i, order := range next.orders {
		next.orders[i], next.counts[i] = order.From(epoch), 0
	}
	next.epoch, next.position = epoch, 0
	return next
}

func (e *Executor) courseAt(iteration int64) *course {
	if foreseen := e.forecast.course; foreseen != nil && iteration >= foreseen.base {
		return foreseen
	}
	return e.course
}

// foresee follows a SetEpoch that has led to the course next. Fed data cannot be foreseen.
func (e *Executor) foresee(next *course) {
	f := &e.forecast
	if e.next > f.jumped {
		f.jumped, f.stride = e.next, e.next-f.jumped
	}
	if f.course = nil; len(e.inlets) == 0 && f.stride > int64(e.InFlight) {
		f.course = next.from(e.next+f.stride, next.epoch+1)
	}
}

// cameTrue reports whether the jobs are already those of an epoch that begins now.
func (e *Executor) cameTrue(epoch int64) bool {
	foreseen := e.forecast.course
	return foreseen != nil && foreseen.base == e.next && foreseen.epoch == epoch
}

func (e *Executor) abandonForecast() {
	if foreseen := e.forecast.course; foreseen != nil && e.next+int64(len(e.jobs)) > foreseen.base {
		e.dropJobs(len(e.jobs))
	}
	e.forecast.course = nil
}
