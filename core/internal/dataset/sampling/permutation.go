package sampling

import "math/bits"

const (
	feistelRounds = 8
	// Narrower halves give visibly uneven orders for datasets of a few samples.
	minimumHalfBits = 3
)

// permute returns where a random permutation of [0, size), chosen by key, sends index. It is a
// Feistel network on the next power of four, applied until the result is in range.
func permute(index, size int64, key uint64) int64 {
	half := max((bits.Len64(uint64(size-1))+1)/2, minimumHalfBits)
	mask := uint64(1)<<half - 1
	value := uint64(index)
	for {
		left, right := value>>half, value&mask
		for round := range uint64(feistelRounds) {
			left, right = right, left^mix(key+(round<<32|right))&mask
		}
		if value = left<<half | right; value < uint64(size) {
			return int64(value)
		}
	}
}

// keyOf hashes the words in turn. Adding them would give (seed, epoch+1) the order of (seed+1, epoch).
func keyOf(words ...uint64) uint64 {
	var key uint64
	for _, word := range words {
		key = mix(key ^ mix(word))
	}
	return key
}

// mix is SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
