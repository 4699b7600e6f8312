package core

import (
	"godali/core/internal/exec"
	"godali/core/internal/rng"
)

// Key is what a random operator draws with: the key that it has as the Rank-th random operator of a
// pipeline with this Seed, or, if Rank is negative, with this "seed" argument.
type Key struct{ Seed, Rank int64 }

// SeekTo makes the next batch the one that follows position samples, and gives each random operator
// but the readers its key, in the order their nodes were made. Unless ahead is set, a batch is from
// now on made only when it is asked for. Data that was fed is discarded.
func (p *Pipeline) SeekTo(position int64, keys []Key, ahead bool) error {
	derived := make([]rng.Key, len(keys))
	for i, key := range keys {
		if derived[i] = rng.Key(key.Seed); key.Rank >= 0 {
			derived[i] = derived[i].Derive(uint64(key.Rank))
		}
	}
	return p.executor.SeekTo(position, derived, ahead)
}

func (o *Options) guide() (*exec.Guide, error) {
	if o.Guide == nil {
		return nil, nil
	}
	return o.Guide.executor.Lend(o.BatchSize)
}
