// Steps through the Huffman codes of one chunk of the stream. The decoder spends most of its time
// here.
#pragma once

#include "jpeg_huffman.h"

namespace godali::jpeg {

constexpr uint32_t kChunkBits = JPEG_CHUNK_BYTES * 8, kChunkWords = JPEG_CHUNK_BYTES / 4;
constexpr int kRunThreads = JPEG_RUN_CHUNKS;

// A state is 5 bits of offset past a chunk's boundary, 6 of zigzag position, and 4 of block within
// the period. A chunk's record is its exit state, with the blocks that end in it in the upper half.
GODALI_HD uint32_t exit_of(uint32_t record) { return record & 0xFFFF; }
GODALI_HD uint32_t blocks_of(uint32_t record) { return record >> 16; }

GODALI_HD uint32_t stream_bits(const jpeg_image& image) {
  if (at<const jpeg_findings>(image.findings)->bad_markers) return 0;
  return at<const uint32_t>(image.limits)[image.intervals - 1];
}

GODALI_HD uint32_t chunk_count(uint32_t bits) { return (bits + kChunkBits - 1) / kChunkBits; }

GODALI_HD int table_count(const jpeg_image& image) { return image.period > 1 ? 4 : 2; }

// A walk reads this many words past its chunk.
constexpr uint32_t kWordsAhead = 3;

// A run's part of the stream, and the tables, in shared memory.
struct RunCopy {
  Lookup lookups[JPEG_TABLES];
  // Each row ends in the next one's first words, which also spreads the threads over the banks.
  uint32_t rows[kRunThreads][kChunkWords + kWordsAhead];

  GODALI_HD void load(const jpeg_image& image, uint32_t run, uint32_t bits) {
    constexpr uint32_t kRunBits = kRunThreads * kChunkBits, kChunkQuads = kChunkWords / 4;
    const Quad* stream = at<const Quad>(image.stream) + run * (kRunThreads * kChunkQuads);
    const uint32_t run_bits = lesser(bits - run * kRunBits, kRunBits);
    each_index<kRunThreads>((run_bits + 32 * kWordsAhead + 127) / 128, [&](uint32_t i) {
      const Quad quad = stream[i];
      const uint32_t row = i / kChunkQuads, column = i % kChunkQuads * 4;
      GODALI_UNROLL
      for (uint32_t j = 0; j < 4; j++) {
        const uint32_t word = swap_bytes(quad.word[j]);
        if (row < kRunThreads) rows[row][column + j] = word;
        if (row > 0 && column == 0 && j < kWordsAhead) rows[row - 1][kChunkWords + j] = word;
      }
    });
    load_lookups<kRunThreads>(image, 0, table_count(image), lookups);
  }
};

// Sees nothing: for the walks that only count blocks.
struct NoVisitor {
  GODALI_HD void symbol(bool, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t) {}
  GODALI_HD void interval_end(uint32_t, uint32_t, uint32_t) {}
};

// Returns the restart interval that holds a bit.
GODALI_HD uint32_t interval_at(const jpeg_image& image, uint32_t bit) {
  uint32_t interval = 0;
  for (uint32_t last = image.intervals - 1; interval < last;) {
    const uint32_t middle = (interval + last) / 2;
    if (at<const uint32_t>(image.limits)[middle] > bit) {
      last = middle;
    } else {
      interval = middle + 1;
    }
  }
  return interval;
}

// The inner loop has no branch, because the threads of a warp would never agree on one.
template <bool RareCodes, class Visitor>
GODALI_HD uint32_t walk_codes(const jpeg_image& image, const Lookup* lookups, const uint32_t* row,
                              uint32_t chunk, uint32_t bits, uint32_t entry, Visitor& visitor) {
  const uint32_t period = image.period, luma_blocks = image.luma_blocks;
  const uint32_t origin = chunk * kChunkBits, end = lesser(origin + kChunkBits, bits);
  uint32_t position = origin + (entry & 31), zigzag = entry >> 5 & 63, slot = entry >> 11,
           blocks = 0;
  for (uint32_t interval = interval_at(image, position); position < end; interval++) {
    const uint32_t limit = at<const uint32_t>(image.limits)[interval], stop = lesser(limit, end);
    const uint32_t* word = row + (position - origin) / 32;
    uint32_t high = word[0], low = word[1], ahead = word[2];
    const Lookup* pair = slot < luma_blocks ? lookups : lookups + 2;
    const Lookup* table = zigzag ? pair + 1 : pair;
    uint32_t started;
    do {
      const uint32_t window = funnel_left(high, low, position);
      uint32_t symbol = table->symbol[lookup_index(window)];
      if (RareCodes && !symbol) symbol = rare_symbol(image.tables, table - lookups, window);
      const uint32_t next = position + length_of(symbol);
      if ((next ^ position) & 32) high = low, low = ahead, ahead = (++word)[2];
      position = next;
      visitor.symbol(position <= limit, blocks, zigzag, position, symbol, window);
      started = zigzag;
      zigzag += advance_of(symbol);
      const bool block_ends = zigzag >= 64;
      blocks += block_ends;
      slot += block_ends;
      slot = slot == period ? 0 : slot;
      pair = slot < luma_blocks ? lookups : lookups + 2;
      table = block_ends ? pair : pair + 1;
      zigzag = block_ends ? 0 : zigzag;
    } while (position < stop);
    if (position < limit) break;
    // The ones that pad an interval are no code, so they always read as a symbol that overshoots.
    if (position > limit) blocks -= zigzag == 0, zigzag = started;
    visitor.interval_end(blocks, zigzag, interval);
    position = limit;
    zigzag = slot = 0;
  }
  return ((position - end) & 31) | zigzag << 5 | slot << 11 | blocks << 16;
}

// Decodes the symbols that start in a chunk, whose words are in `row`, and returns its record.
template <class Visitor>
GODALI_HD uint32_t walk(const jpeg_image& image, const Lookup* lookups, const uint32_t* row,
                        uint32_t chunk, uint32_t bits, uint32_t entry, Visitor&& visitor) {
  return image.has_rare_codes ? walk_codes<true>(image, lookups, row, chunk, bits, entry, visitor)
                              : walk_codes<false>(image, lookups, row, chunk, bits, entry, visitor);
}

}  // namespace godali::jpeg
