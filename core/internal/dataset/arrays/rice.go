package arrays

import (
	"errors"
	"math/bits"
)

// bitStream reads from the top bit of each byte down.
type bitStream struct {
	data []byte
	// held has count unread bits at its top.
	held  uint64
	count int
	ended bool
}

func (b *bitStream) refill() {
	for ; b.count <= 56 && len(b.data) > 0; b.count, b.data = b.count+8, b.data[1:] {
		b.held |= uint64(b.data[0]) << (56 - b.count)
	}
}

func (b *bitStream) take(count int) uint32 {
	if b.count < count {
		if b.refill(); b.count < count {
			b.ended = true
			return 0
		}
	}
	value := b.held >> (64 - count)
	b.held, b.count = b.held<<count, b.count-count
	return uint32(value)
}

// zeros counts the zero bits before the next one, which it takes too.
func (b *bitStream) zeros() (count uint32) {
	for b.held == 0 && !b.ended {
		count, b.count = count+uint32(b.count), 0
		b.refill()
		b.ended = b.count == 0
	}
	run := min(bits.LeadingZeros64(b.held), b.count)
	b.take(run + 1)
	return count + uint32(run)
}

// decodeRice expands a tile. Pixels are coded as differences of word bytes, in blocks that each say
// how many low bits are stored plainly: none at all for a flat block, and all for a noisy one.
func decodeRice(compressed, pixels []byte, element, word, block int) error {
	stream := bitStream{data: compressed}
	codeBits, noisy := 2+bits.Len(uint(word)), [...]int{1: 6, 2: 14, 4: 25}[word]
	value := stream.take(8 * word)
	for len(pixels) > 0 && !stream.ended {
		plainBits := int(stream.take(codeBits)) - 1
		for range min(block, len(pixels)/element) {
			var folded uint32
			if plainBits == noisy {
				folded = stream.take(8 * word)
			} else if plainBits >= 0 {
				folded = stream.zeros()<<plainBits | stream.take(plainBits)
			}
			value += folded>>1 ^ -(folded & 1)
			for i := range element {
				pixels[i] = byte(value >> (8 * i))
			}
			pixels = pixels[element:]
		}
	}
	if stream.ended {
		return errors.New("a tile ends before its last pixel")
	}
	return nil
}
