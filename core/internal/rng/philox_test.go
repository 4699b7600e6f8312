package rng

import "testing"

// The known answers that Random123 publishes.
func TestPhiloxKnownAnswers(t *testing.T) {
	const ones = 0xffffffff
	for _, c := range []struct {
		counter [4]uint32
		key     Key
		want    [4]uint32
	}{
		{[4]uint32{}, 0, [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
		{[4]uint32{ones, ones, ones, ones}, ones<<32 | ones, [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
		{[4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822,
			[4]uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
	} {
		if got := Philox(c.counter, c.key); got != c.want {
			t.Errorf("Philox(%x, %x) = %x, want %x", c.counter, c.key, got, c.want)
		}
	}
}

func TestStreamsShareNoNumbers(t *testing.T) {
	seen := map[uint64]bool{}
	for _, key := range []Key{0, 1, Key(0).Derive(0), Key(0).Derive(1)} {
		for epoch := range int64(3) {
			for _, position := range []int64{0, 1, 1 << 32} {
				stream := NewStream(key, epoch, position)
				for range 9 {
					seen[stream.Uint64()] = true
				}
			}
		}
	}
	if want := 4 * 3 * 3 * 9; len(seen) != want {
		t.Fatalf("%d distinct numbers of %d", len(seen), want)
	}
}
