// Huffman tables in the form that the kernels decode with, built from the file's own.
#pragma once

#include "cooperate.h"
#include "jpeg_image.h"

namespace godali::jpeg {

// A symbol is 5 bits of length (code and value), 4 of value length, and 7 of advance along the
// zigzag.
constexpr uint32_t kEndOfBlock = 64, kInvalidSymbol = 16 | 127 << 9;

GODALI_HD uint32_t length_of(uint32_t symbol) { return symbol & 31; }
GODALI_HD uint32_t advance_of(uint32_t symbol) { return symbol >> 9; }

// A symbol's own bits, given the 32 that start with its code.
GODALI_HD uint32_t bits_of(uint32_t symbol, uint32_t window) {
  return funnel_left(0, window, symbol);
}

// The coefficient that a symbol codes.
GODALI_HD int value_of(uint32_t symbol, uint32_t bits) {
  const uint32_t mask = ~(~0u << (symbol >> 5 & 15)), raw = bits & mask;
  return 2 * raw > mask ? int(raw) : int(raw - mask);
}

// Long codes all start with ones, so one look-up serves nearly every code: by its first 10 bits,
// or by all 16 if the first 6 are ones. The rest have the entry 0.
constexpr int kLongFrom = JPEG_LONG_CODES_FROM, kLongIndex = kLongFrom >> 6, kLookupEntries = 2048;

struct alignas(16) Lookup {
  uint16_t symbol[kLookupEntries];
};

// The canonical form of a code, for the few that Lookup lacks.
struct Canonical {
  uint32_t limit[16];  // the first 16-bit prefix beyond the codes of each length
  int32_t base[16];
  uint8_t value[256];
};

struct Table {
  Lookup lookup;
  Canonical canonical;
};
static_assert(sizeof(Table) == JPEG_TABLE_BYTES);

GODALI_HD uint32_t search(const Canonical& code, uint32_t prefix, bool dc, int* code_length) {
  int shorter = 0;
  GODALI_UNROLL
  for (int i = 0; i < 16; i++) shorter += prefix >= code.limit[i];
  *code_length = shorter + 1;
  if (shorter == 16) return kInvalidSymbol;
  const uint32_t value = code.value[(code.base[shorter] + (prefix >> (15 - shorter))) & 255];
  const uint32_t size = value & 15, run = value >> 4;
  const uint32_t advance = dc ? 1 : size || run == 15 ? run + 1 : kEndOfBlock;
  return (shorter + 1 + size) | size << 5 | advance << 9;
}

#ifdef __CUDACC__
__device__ __noinline__
#else
inline
#endif
    uint32_t rare_symbol(uint64_t tables, uint32_t table, uint32_t bits) {
  int code_length;
  return search(at<const Table>(tables)[table].canonical, bits >> 16, table % 2 == 0, &code_length);
}

GODALI_HD uint32_t lookup_index(uint32_t bits) {
  return greater(int(bits >> 22), int(bits >> 16) - (kLongFrom - kLongIndex));
}

// A phase that copies tables to shared memory.
template <int Threads>
GODALI_HD void load_lookups(const jpeg_image& image, int first, int count, Lookup* lookups) {
  constexpr int kQuads = sizeof(Lookup) / sizeof(Quad);
  const Table* tables = at<const Table>(image.tables) + first;
  each_index<Threads>(count * kQuads, [&](uint32_t i) {
    reinterpret_cast<Quad*>(lookups)[i] =
        reinterpret_cast<const Quad*>(&tables[i / kQuads].lookup)[i % kQuads];
  });
}

constexpr int kTableThreads = 256;

GODALI_HD void build_table(const jpeg_image& image, uint32_t which, Canonical& code) {
  if (!image.huffman[which]) return;
  const uint8_t* counts = at<const uint8_t>(image.huffman[which]);
  each_thread<kTableThreads>([&](int thread) {
    int symbols = 0, next = 0;
    for (int i = 0; i < 16; i++) {
      if (thread == i) {
        code.base[i] = symbols - next;
        code.limit[i] = (next + counts[i]) << (15 - i);
      }
      symbols += counts[i];
      next = (next + counts[i]) * 2;
    }
    code.value[thread] = thread < symbols ? counts[16 + thread] : 0;
  });
  Table& table = at<Table>(image.tables)[which];
  each_index<kTableThreads>(kLookupEntries, [&](int i) {
    const bool by_16_bits = i >= kLongIndex;
    const uint32_t prefix = by_16_bits ? i + (kLongFrom - kLongIndex) : i << 6;
    int code_length;
    const uint32_t symbol = search(code, prefix, which % 2 == 0, &code_length);
    table.lookup.symbol[i] =
        by_16_bits || code_length <= JPEG_LOOKUP_BITS || code_length > 16 ? symbol : 0;
    if (i < int(sizeof code)) {
      reinterpret_cast<uint8_t*>(&table.canonical)[i] = reinterpret_cast<uint8_t*>(&code)[i];
    }
  });
}

}  // namespace godali::jpeg
