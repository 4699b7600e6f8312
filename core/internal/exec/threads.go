package exec

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// threads bounds the goroutines that work at once, and serves the oldest batch first: it is the one
// that the consumer waits for.
type threads struct {
	mu     sync.Mutex
	count  int
	free   int
	claims []*claim // by iteration
	// busy is the time that threads have been held, up to changed.
	busy    time.Duration
	changed time.Time
}

// claim wants threads: either a job that waits for one, or a loop that helpers can join.
type claim struct {
	iteration int64
	granted   chan struct{}
	loop      *loop
}

type loop struct {
	work         func(from, to int)
	count, grain int
	next         atomic.Int64
	wanted       int // further helpers; guarded by threads.mu
	helpers      sync.WaitGroup
	panicked     atomic.Pointer[error]
}

func newThreads(count int) *threads { return &threads{count: count, free: count} }

func (t *threads) acquire(iteration int64) {
	granted := make(chan struct{})
	t.file(&claim{iteration: iteration, granted: granted})
	<-granted
}

func (t *threads) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.account()
	t.free++
	t.dispatch()
}

// parallel runs a loop on the caller, who holds a thread, and on as many others as come free.
func (t *threads) parallel(iteration int64, count, grain int, work func(from, to int)) error {
	l := &loop{work: work, count: count, grain: grain, wanted: min((count+grain-1)/grain, t.count) - 1}
	if l.wanted > 0 {
		t.file(&claim{iteration: iteration, loop: l})
	}
	l.run()
	t.mu.Lock()
	t.claims = slices.DeleteFunc(t.claims, func(c *claim) bool { return c.loop == l })
	t.mu.Unlock()
	l.helpers.Wait()
	if err := l.panicked.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *loop) run() {
	defer func() {
		if cause := recover(); cause != nil {
			err := internalError(cause)
			l.panicked.Store(&err)
		}
	}()
	for {
		from := int(l.next.Add(int64(l.grain))) - l.grain
		if from >= l.count {
			return
		}
		l.work(from, min(from+l.grain, l.count))
	}
}

func (t *threads) file(c *claim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := len(t.claims)
	for at > 0 && t.claims[at-1].iteration > c.iteration {
		at--
	}
	t.claims = slices.Insert(t.claims, at, c)
	t.account()
	t.dispatch()
}

func (t *threads) dispatch() {
	for t.free > 0 && len(t.claims) > 0 {
		switch l := t.claims[0].loop; {
		case l == nil:
			t.free--
			close(t.claims[0].granted)
		case l.wanted > 0 && int(l.next.Load()) < l.count:
			t.free--
			l.wanted--
			l.helpers.Go(func() {
				l.run()
				t.release()
			})
			continue
		}
		t.claims = slices.Delete(t.claims, 0, 1)
	}
}

func (t *threads) account() {
	now := time.Now()
	if held := t.count - t.free; held > 0 {
		t.busy += time.Duration(held) * now.Sub(t.changed)
	}
	t.changed = now
}

func (t *threads) busyTime() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.account()
	return t.busy
}
