// Package rng gives counter-based random numbers: each is a pure function of (key, epoch, position).
package rng

import "math/bits"

// Key selects one of the generator's 2^64 sequences.
type Key uint64

// Derive returns the n-th of a key's independent children.
func (k Key) Derive(n uint64) Key {
	// Streams never reach this counter, whose draw and epoch are both the largest.
	out := Philox([4]uint32{^uint32(0), ^uint32(0), uint32(n), uint32(n >> 32)}, k)
	return Key(out[0]) | Key(out[1])<<32
}

// Philox is Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3").
func Philox(counter [4]uint32, key Key) [4]uint32 {
	c0, c1, c2, c3 := counter[0], counter[1], counter[2], counter[3]
	k0, k1 := uint32(key), uint32(key>>32)
	for range 10 {
		hi0, lo0 := bits.Mul32(0xD2511F53, c0)
		hi1, lo1 := bits.Mul32(0xCD9E8D57, c2)
		c0, c1, c2, c3 = hi1^c1^k0, lo1, hi0^c3^k1, lo0
		k0 += 0x9E3779B9
		k1 += 0xBB67AE85
	}
	return [4]uint32{c0, c1, c2, c3}
}

// Stream is the random numbers of one sample. It is a plain value, so making one allocates nothing.
type Stream struct {
	key     Key
	counter [4]uint32
	words   [4]uint32
	left    int
}

// NewStream returns the stream of the sample at a position of an epoch.
func NewStream(key Key, epoch, position int64) Stream {
	return Stream{key: key, counter: [4]uint32{0, uint32(epoch), uint32(position), uint32(position >> 32)}}
}

// Uint32 returns the next 32 bits.
func (s *Stream) Uint32() uint32 {
	if s.left == 0 {
		s.words, s.left = Philox(s.counter, s.key), len(s.words)
		s.counter[0]++
	}
	s.left--
	return s.words[len(s.words)-1-s.left]
}

// Uint64 returns the next 64 bits.
func (s *Stream) Uint64() uint64 { return uint64(s.Uint32()) | uint64(s.Uint32())<<32 }

// Float64 is uniform in [0, 1).
func (s *Stream) Float64() float64 { return float64(s.Uint64()>>11) * 0x1p-53 }

// IntN is uniform in [0, n), with a bias below n / 2^64.
func (s *Stream) IntN(n int) int {
	hi, _ := bits.Mul64(s.Uint64(), uint64(n))
	return int(hi)
}
