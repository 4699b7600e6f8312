package decoders

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// recipe describes a JPEG of random coefficients. Encoders write few of the files that are valid.
type recipe struct {
	width, height int
	sampling      [][2]int
	restart       int
	// density is the share of coefficients that are not zero.
	density      float64
	sharedTables bool
	wide         bool
}

var samplings = [][][2]int{
	{{1, 1}}, {{2, 2}},
	{{1, 1}, {1, 1}, {1, 1}}, {{2, 1}, {1, 1}, {1, 1}}, {{2, 2}, {1, 1}, {1, 1}}, {{1, 2}, {1, 1}, {1, 1}},
	{{2, 2}, {1, 2}, {1, 2}}, {{2, 2}, {2, 1}, {2, 1}}, {{1, 2}, {1, 2}, {1, 2}},
}

func randomRecipe(random *rand.Rand) recipe {
	side := func() int { return 1 + random.IntN([]int{6, 40, 300}[random.IntN(3)]) }
	return recipe{width: side(), height: side(), sampling: samplings[random.IntN(len(samplings))],
		restart: []int{0, 0, 1, 3, 50}[random.IntN(5)], density: []float64{0, 0.03, 0.3, 1}[random.IntN(4)],
		sharedTables: random.IntN(4) == 0, wide: random.IntN(4) == 0}
}

type code struct{ bits, length int }

// randomCode returns a table in the file's form, and the code of each symbol. Lengths go up to 16.
func randomCode(random *rand.Rand, symbols []byte) ([]byte, map[byte]code) {
	symbols = slices.Clone(symbols)
	random.Shuffle(len(symbols), func(i, j int) { symbols[i], symbols[j] = symbols[j], symbols[i] })
	counts, codes := make([]byte, 16), map[byte]code{}
	next, length, slope := 0, 2, 1+random.IntN(20)
	for i, symbol := range symbols {
		// Half of the space that is left stays free, or enough for the other symbols.
		for length < 16 && (random.IntN(slope) == 0 || (1<<length-next-1)<<(16-length) <= 8*(len(symbols)-i)) {
			next, length = 2*next, length+1
		}
		codes[symbol] = code{next, length}
		counts[length-1]++
		next++
	}
	return append(counts, symbols...), codes
}

type jpegWriter struct {
	bytes          []byte
	pending, count int
}

func (w *jpegWriter) segment(marker byte, body ...byte) {
	w.bytes = append(append(w.bytes, 0xFF, marker, byte((len(body)+2)>>8), byte(len(body)+2)), body...)
}

func (w *jpegWriter) put(c code) {
	w.pending, w.count = w.pending<<c.length|c.bits&(1<<c.length-1), w.count+c.length
	for ; w.count >= 8; w.count -= 8 {
		if w.bytes = append(w.bytes, byte(w.pending>>(w.count-8))); w.bytes[len(w.bytes)-1] == 0xFF {
			w.bytes = append(w.bytes, 0)
		}
	}
}

func (w *jpegWriter) marker(marker byte) {
	w.put(code{-1, -w.count & 7})
	w.bytes = append(w.bytes, 0xFF, marker)
}

func (w *jpegWriter) value(codes map[byte]code, run, value int) {
	size := bits.Len(uint(max(value, -value)))
	w.put(codes[byte(run<<4|size)])
	w.put(code{value + min(0, max(value, -1)), size})
}

func (r recipe) write(random *rand.Rand) []byte {
	w := &jpegWriter{bytes: []byte{0xFF, 0xD8}}
	w.segment(0xFE, make([]byte, random.IntN(16))...) // moves the scan to every alignment
	dcSymbols, acSymbols := []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, []byte{0, 0xF0}
	for symbol := range 160 {
		acSymbols = append(acSymbols, byte(symbol/10<<4|(symbol%10+1)))
	}
	var dc, ac [2]map[byte]code
	for i := range byte(2) {
		quantizers := []byte{i}
		for range 64 {
			if r.wide {
				quantizers[0], quantizers = i|16, append(quantizers, 0)
			}
			quantizers = append(quantizers, byte(1+random.IntN(6)))
		}
		w.segment(0xDB, quantizers...)
		var dcTable, acTable []byte
		dcTable, dc[i] = randomCode(random, dcSymbols)
		acTable, ac[i] = randomCode(random, acSymbols)
		w.segment(0xC4, slices.Concat([]byte{i}, dcTable, []byte{16 | i}, acTable)...)
	}
	count := byte(len(r.sampling))
	frame, scan := []byte{8, byte(r.height >> 8), byte(r.height), byte(r.width >> 8), byte(r.width), count}, []byte{count}
	for i, factors := range r.sampling {
		frame = append(frame, byte(i+1), byte(factors[0]<<4|factors[1]), byte(min(i, 1)))
		scan = append(scan, byte(i+1), byte(r.table(i)*17))
	}
	w.segment(0xC1, frame...)
	w.segment(0xDD, byte(r.restart>>8), byte(r.restart))
	w.segment(0xDA, append(scan, 0, 63, 0)...)
	r.writeScan(w, random, dc, ac)
	w.marker(0xD9)
	return w.bytes
}

func (r recipe) table(component int) int {
	if r.sharedTables {
		return 1
	}
	return min(component, 1)
}

func (r recipe) writeScan(w *jpegWriter, random *rand.Rand, dc, ac [2]map[byte]code) {
	sampling := r.sampling
	if len(sampling) == 1 {
		sampling = [][2]int{{1, 1}}
	}
	var previous [3]int
	for mcu := range ((r.width-1)/(8*sampling[0][0]) + 1) * ((r.height-1)/(8*sampling[0][1]) + 1) {
		if r.restart > 0 && mcu > 0 && mcu%r.restart == 0 {
			w.marker(0xD0 + byte((mcu/r.restart-1)%8))
			previous = [3]int{}
		}
		for i, factors := range sampling {
			for range factors[0] * factors[1] {
				level, run := random.IntN(400)-200, 0
				w.value(dc[r.table(i)], 0, level-previous[i])
				previous[i] = level
				for range 63 {
					if random.Float64() >= r.density {
						run++
						continue
					}
					for ; run > 15; run -= 16 {
						w.value(ac[r.table(i)], 15, 0)
					}
					w.value(ac[r.table(i)], run, (1+random.IntN(1<<random.IntN(7)))*(2*random.IntN(2)-1))
					run = 0
				}
				if run > 0 {
					w.value(ac[r.table(i)], 0, 0)
				}
			}
		}
	}
}
