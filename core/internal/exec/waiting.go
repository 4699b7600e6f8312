package exec

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// noticeDropWithin is how long a wait goes on for a batch that nobody wants any more.
const noticeDropWithin = 20 * time.Millisecond

func (s *stepRuntime) Overlap(count, width int, work func(ctx context.Context, i int)) {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	s.threads.release()
	defer s.threads.acquire(s.iteration)
	var next atomic.Int64
	var waiters sync.WaitGroup
	for range min(count, width) {
		waiters.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					cancel(internalError(cause))
				}
			}()
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				work(ctx, i)
			}
		})
	}
	go func() {
		for ticks := time.Tick(noticeDropWithin); !s.cancelled.Load(); {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
		cancel(errCancelled)
	}()
	if waiters.Wait(); ctx.Err() != nil {
		panic(abort{context.Cause(ctx)})
	}
}
