// Refining a block depends on which of its coefficients are already nonzero. With those as a mask,
// bit 63 - k for coefficient k, a run is crossed in a few instructions, and a block outside the
// crop needs nothing else.
#pragma GCC target("bmi,bmi2,lzcnt,popcnt")

#include "scan.h"

#include <immintrin.h>
#include <stdbool.h>
#include <string.h>

enum { LOOKUP_BITS = 10, LARGEST_SIZE = 14, BAD_SYMBOL = 0x10F };

typedef struct {
  uint16_t lookup[1 << LOOKUP_BITS];  // the symbol, and above it the code's length
  int32_t limit[17], base[17];
  const uint8_t* symbols;
} table;

typedef struct {
  const uint8_t* bytes;
  size_t position, end;  // in bits
  uint32_t empty_blocks;
} reader;

static void build_table(table* t, const uint8_t* counts) {
  memset(t->lookup, 0, sizeof t->lookup);
  t->symbols = counts + 16;
  for (int length = 1, code = 0, index = 0; length <= 16; length++, code *= 2) {
    t->base[length] = index - code;
    for (int n = counts[length - 1]; n > 0; n--, code++, index++) {
      const int spare = LOOKUP_BITS - length;
      for (int i = 0; spare >= 0 && i < 1 << spare; i++) {
        t->lookup[code << spare | i] = length << 8 | t->symbols[index];
      }
    }
    t->limit[length] = code;
  }
}

// Returns at least 57 bits, from the top.
static inline uint64_t peek(const reader* r) {
  uint64_t word;
  memcpy(&word, r->bytes + r->position / 8, sizeof word);
  return __builtin_bswap64(word) << r->position % 8;
}

static inline uint64_t take(reader* r, int count) {
  const uint64_t bits = peek(r) >> 1 >> (63 - count);
  r->position += count;
  return bits;
}

static inline int take_value(reader* r, int size) {
  const int raw = take(r, size), mask = (1 << size) - 1;
  return 2 * raw > mask ? raw : raw - mask;
}

static inline int take_symbol(reader* r, const table* t) {
  const uint64_t bits = peek(r);
  const int entry = t->lookup[bits >> (64 - LOOKUP_BITS)];
  r->position += entry >> 8;
  if (entry) return entry & 255;
  for (int length = LOOKUP_BITS + 1; length <= 16; length++) {
    const int code = bits >> (64 - length);
    if (code >= t->limit[length]) continue;
    r->position += length;
    return t->symbols[t->base[length] + code];
  }
  return BAD_SYMBOL;
}

// Appends the correction bit of each coefficient in a mask.
static inline uint64_t take_corrections(reader* r, uint64_t so_far, uint64_t mask) {
  int count = _mm_popcnt_u64(mask);
  if (count > 32) so_far = so_far << 32 | take(r, 32), count -= 32;
  return so_far << count | take(r, count);
}

static inline bool first_ac(reader* r, const scan_request* scan, const table* t, uint64_t* nonzero,
                            int16_t* block) {
  if (r->empty_blocks) return r->empty_blocks--, true;
  for (int k = scan->first; k <= scan->last; k++) {
    const int symbol = take_symbol(r, t), run = symbol >> 4, size = symbol & 15;
    if (size == 0 && run < 15) return r->empty_blocks = (1 << run) + take(r, run) - 1, true;
    if ((k += run) > scan->last || size + scan->shift > LARGEST_SIZE) return false;
    block[k] = take_value(r, size) * (1 << scan->shift);
    *nonzero |= (uint64_t)(size > 0) << (63 - k);
  }
  return true;
}

static inline bool refine_ac(reader* r, const scan_request* scan, const table* t, uint64_t* nonzero,
                             int16_t* block, bool kept) {
  uint64_t ahead = ~0ull >> scan->first & ~0ull << (63 - scan->last), corrections = 0;
  const uint64_t old = *nonzero & ahead;
  const int step = 1 << scan->shift;
  while (ahead && !r->empty_blocks) {
    const int symbol = take_symbol(r, t), run = symbol >> 4, size = symbol & 15;
    if (size == 0 && run < 15) {
      r->empty_blocks = (1 << run) + take(r, run);
      break;
    }
    const int zeros_after = _mm_popcnt_u64(ahead & ~old) - 1 - run;
    if (size > 1 || zeros_after < 0) return false;
    const uint64_t place = _pdep_u64(1ull << zeros_after, ahead & ~old);
    block[_lzcnt_u64(place)] = take_value(r, size) * step;
    *nonzero |= place * size;
    corrections = take_corrections(r, corrections, ahead & old & -place);
    ahead &= place - 1;
  }
  if (r->empty_blocks) {
    r->empty_blocks--;
    corrections = take_corrections(r, corrections, ahead & old);
  }
  for (uint64_t left = kept ? _pdep_u64(corrections, old) : 0; left; left &= left - 1) {
    int16_t* coefficient = &block[63 - _tzcnt_u64(left)];
    *coefficient += (*coefficient >> 15 | 1) * step;
  }
  return true;
}

static inline bool dc(reader* r, const scan_request* scan, const table* t, int* previous,
                      int16_t* block) {
  if (scan->refines) return block[0] |= take(r, 1) << scan->shift, true;
  const int size = take_symbol(r, t);
  if (size > LARGEST_SIZE) return false;
  const int value = (*previous += take_value(r, size)) * (1 << scan->shift);
  return (block[0] = value) == value;
}

static bool decode_mcus(reader r, const scan_request* request, const table* tables,
                        uint64_t* workspace, int from, int count) {
  const scan_request scan = *request;
  int previous[3] = {0}, mcu_x = from % scan.mcus_wide, mcu_y = from / scan.mcus_wide;
  int16_t dropped[64] = {0};
  for (; count > 0; count--) {
    for (int i = 0; i < scan.components; i++) {
      const scan_component* c = &scan.component[i];
      for (int slot = 0; slot < c->h * c->v; slot++) {
        const int x = mcu_x * c->h + (slot & (c->h - 1)), y = mcu_y * c->v + (slot >> (c->h - 1));
        const bool kept = (unsigned)(x - c->x) < (unsigned)c->kept_wide &&
                          (unsigned)(y - c->y) < (unsigned)c->kept_high;
        int16_t* block = dropped;
        if (kept) block = (int16_t*)c->kept + ((size_t)(y - c->y) * c->kept_wide + x - c->x) * 64;
        bool sound;
        if (scan.first == 0) {
          sound = dc(&r, &scan, &tables[i], &previous[i], block);
        } else {
          uint64_t* nonzero = workspace + c->nonzero + (size_t)y * c->wide + x;
          sound = scan.refines ? refine_ac(&r, &scan, tables, nonzero, block, kept)
                               : first_ac(&r, &scan, tables, nonzero, block);
        }
        if (!sound || r.position > r.end) return false;
      }
    }
    if (++mcu_x == scan.mcus_wide) mcu_x = 0, mcu_y++;
  }
  return r.empty_blocks == 0 && r.position + 8 > r.end;
}

// Copies the data before the next marker without its stuffing. Returns the marker, or NULL.
static const uint8_t* unstuff(const uint8_t* from, const uint8_t* end, uint8_t* to, size_t* count) {
  for (*count = 0;; from += 2, to[(*count)++] = 0xFF) {
    const uint8_t* next = memchr(from, 0xFF, end - from);
    if (!next || next + 1 == end) return NULL;
    memcpy(to + *count, from, next - from);
    *count += next - from;
    if ((from = next)[1] != 0) return from;
  }
}

size_t decode_scan(const uint8_t* file, size_t size, size_t start, const scan_request* scan,
                   uint64_t* workspace, uint8_t* bits) {
  table tables[3];
  for (int i = 0; i < scan->components; i++) {
    if (scan->component[i].huffman) build_table(&tables[i], file + scan->component[i].huffman);
  }
  const int mcus = scan->mcus_wide * scan->mcus_high;
  const int interval = scan->restart_interval ? scan->restart_interval : mcus;
  const uint8_t* next = file + start;
  for (int done = 0, restarts = 0;; next += 2, restarts++) {
    const int count = interval < mcus - done ? interval : mcus - done;
    size_t bytes;
    if (!(next = unstuff(next, file + size, bits, &bytes)) ||
        !decode_mcus((reader){bits, 0, 8 * bytes, 0}, scan, tables, workspace, done, count)) {
      return 0;
    }
    if ((done += count) == mcus) return next - file;
    if (next[1] != 0xD0 + restarts % 8) return 0;
  }
}
