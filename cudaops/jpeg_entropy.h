// Finds where each 8x8 block starts in the stream, with a thread for each chunk of it.
//
// A Huffman decoder that starts at a wrong place soon falls into step with the right one
// (Weissenberger and Schmidt, arXiv 2111.09219). So each thread guesses the state in which it
// enters its chunk, and chunks are walked again until each one's entry is its neighbour's exit. The
// first entry is known, so then all are right. No coefficient is stored: the inverse DCT decodes
// the blocks that it needs from their starts.
#pragma once

#include "jpeg_huffman.h"

namespace godali::jpeg {

constexpr uint32_t kChunkBits = JPEG_CHUNK_BYTES * 8, kChunkWords = JPEG_CHUNK_BYTES / 4;
constexpr int kRunThreads = JPEG_RUN_CHUNKS;

// A state is 5 bits of offset past a chunk's boundary, 6 of zigzag position, and 4 of block within
// the period. A chunk's record is its exit state, with the blocks that end in it in the upper half.
GODALI_HD uint32_t exit_of(uint32_t record) { return record & 0xFFFF; }
GODALI_HD uint32_t blocks_of(uint32_t record) { return record >> 16; }

struct Run {
  uint32_t entry;
  uint32_t wanted_entry;
  uint32_t blocks;  // that end in it, and after stitching, that end before it
};

GODALI_HD uint32_t stream_bits(const jpeg_image& image) {
  if (at<const jpeg_findings>(image.findings)->bad_markers) return 0;
  return at<const uint32_t>(image.limits)[image.intervals - 1];
}

GODALI_HD uint32_t chunk_count(uint32_t bits) { return (bits + kChunkBits - 1) / kChunkBits; }

// The stream and the tables, read where they lie.
struct GlobalSource {
  const uint32_t* words;
  const Table* tables;
  GODALI_HD uint32_t word(uint32_t index) const { return swap_bytes(words[index]); }
  GODALI_HD uint32_t symbol(uint32_t table, uint32_t index) const {
    return tables[table].lookup.symbol[index];
  }
};

// A run's part of the stream, and the tables, in shared memory.
struct RunCopy {
  Lookup lookups[JPEG_TABLES];
  // A gap after each chunk spreads the threads over the banks.
  uint32_t words[(kRunThreads + 1) * (kChunkWords + 1)];

  GODALI_HD uint32_t word(uint32_t index) const { return words[index + index / kChunkWords]; }
  GODALI_HD uint32_t symbol(uint32_t table, uint32_t index) const {
    return lookups[table].symbol[index];
  }

  GODALI_HD void load(const jpeg_image& image, uint32_t run, uint32_t bits) {
    const Quad* stream = at<const Quad>(image.stream) + run * (kRunThreads * kChunkWords / 4);
    const uint32_t run_bits =
        lesser(bits - run * kRunThreads * kChunkBits, kRunThreads * kChunkBits);
    each_thread<kRunThreads>([&](int thread) {
      static_assert(sizeof(Lookup) == kRunThreads * sizeof(Quad));
      GODALI_UNROLL
      for (int table = 0; table < JPEG_TABLES; table++) {
        if (!image.huffman[table]) continue;
        reinterpret_cast<Quad*>(&lookups[table])[thread] =
            reinterpret_cast<const Quad*>(&at<const Table>(image.tables)[table].lookup)[thread];
      }
      for (uint32_t i = thread; i * 128 < run_bits + 96; i += kRunThreads) {
        const Quad quad = stream[i];
        GODALI_UNROLL
        for (int j = 0; j < 4; j++)
          words[4 * i + 4 * i / kChunkWords + j] = swap_bytes(quad.word[j]);
      }
    });
  }
};

// Sees nothing: for the walks that only count blocks.
struct NoVisitor {
  GODALI_HD void dc(uint32_t, uint32_t, uint32_t, uint32_t) {}
  GODALI_HD void block_end(uint32_t, uint32_t, uint32_t) {}
  GODALI_HD void interval_end(uint32_t, uint32_t, uint32_t) {}
};

// Decodes the symbols that start in a chunk, and returns its record. The source begins at bit
// `origin`.
template <class Source, class Visitor>
GODALI_HD uint32_t walk(const jpeg_image& image, const Source& source, uint32_t origin,
                        uint32_t chunk, uint32_t bits, uint32_t entry, Visitor& visitor) {
  const uint32_t* limits = at<const uint32_t>(image.limits);
  const uint32_t period = image.period, dc_choice = image.dc_choice, ac_choice = image.ac_choice;
  const uint32_t end = lesser((chunk + 1) * kChunkBits, bits) - origin;
  uint32_t position = chunk * kChunkBits + (entry & 31) - origin;
  uint32_t zigzag = entry >> 5 & 63, slot = entry >> 11, blocks = 0;

  uint32_t interval = 0;
  for (uint32_t last = image.intervals - 1; interval < last;) {
    const uint32_t middle = (interval + last) / 2;
    if (limits[middle] > position + origin) {
      last = middle;
    } else {
      interval = middle + 1;
    }
  }
  for (; position < end; interval++) {
    const uint32_t limit = limits[interval] - origin, stop = lesser(limit, end);
    uint32_t high = source.word(position / 32), low = source.word(position / 32 + 1);
    uint32_t ac_table = 2 + (ac_choice >> slot & 1),
             table = zigzag ? ac_table : dc_choice >> slot & 1;
    while (position < stop) {
      const uint32_t window = funnel_left(high, low, position);
      uint32_t symbol = source.symbol(table, lookup_index(window));
      if (__builtin_expect(!symbol, 0)) symbol = rare_symbol(image.tables, table, window);
      const uint32_t next = position + length_of(symbol);
      if ((next ^ position) & 32) {
        high = low;
        low = source.word(next / 32 + 1);
      }
      position = next;
      // The ones that pad an interval are no code, so they always read as a symbol that overshoots.
      if (position > limit) break;
      if (zigzag == 0) visitor.dc(blocks, position + origin, symbol, window);
      zigzag += advance_of(symbol);
      table = ac_table;
      if (zigzag >= 64) {
        visitor.block_end(blocks, zigzag, symbol);
        blocks++;
        zigzag = 0;
        slot = slot + 1 == period ? 0 : slot + 1;
        table = dc_choice >> slot & 1;
        ac_table = 2 + (ac_choice >> slot & 1);
      }
    }
    if (position < limit) break;
    visitor.interval_end(blocks, zigzag, interval);
    position = limit;
    zigzag = slot = 0;
  }
  return ((position - end) & 31) | zigzag << 5 | slot << 11 | blocks << 16;
}

struct SyncShared {
  RunCopy copy;
  uint32_t records[kRunThreads];
  uint16_t entries[kRunThreads];
  uint8_t stale[kRunThreads];
  uint32_t stale_count[2], blocks;
};

// Brings the chunks of a run into step with its first one.
GODALI_HD void synchronize_run(const jpeg_image& image, uint32_t run, SyncShared& shared) {
  const uint32_t bits = stream_bits(image), first = run * kRunThreads;
  if (first >= chunk_count(bits)) return;
  const int chunks = lesser<uint32_t>(chunk_count(bits) - first, kRunThreads);
  shared.copy.load(image, run, bits);
  each_thread<kRunThreads>([&](int thread) {
    shared.entries[thread] = 0;
    shared.stale[thread] = thread;
    if (thread == 0) shared.stale_count[0] = chunks, shared.blocks = 0;
  });
  // The stale chunks are listed, so that whole warps rest while few are left.
  for (int round = 0; shared.stale_count[round]; round ^= 1) {
    each_index<kRunThreads>(shared.stale_count[round], [&](int i) {
      const int chunk = shared.stale[i];
      NoVisitor visitor;
      shared.records[chunk] = walk(image, shared.copy, first * kChunkBits, first + chunk, bits,
                                   shared.entries[chunk], visitor);
      if (i == 0) shared.stale_count[round ^ 1] = 0;
    });
    each_index<kRunThreads>(chunks, [&](int chunk) {
      if (chunk == 0 || shared.entries[chunk] == exit_of(shared.records[chunk - 1])) return;
      shared.entries[chunk] = exit_of(shared.records[chunk - 1]);
      shared.stale[block_add(&shared.stale_count[round ^ 1], 1)] = chunk;
    });
  }
  each_index<kRunThreads>(chunks, [&](int chunk) {
    at<uint32_t>(image.chunks)[first + chunk] = shared.records[chunk];
    block_add(&shared.blocks, blocks_of(shared.records[chunk]));
  });
  each_index<kRunThreads>(1, [&](int) { at<Run>(image.runs)[run] = {0, 0, shared.blocks}; });
}

constexpr int kStitchThreads = 128;

// Brings an image's runs into step with one another, and counts the blocks before each.
GODALI_HD void stitch_runs(const jpeg_image& image, uint32_t, Scan<kStitchThreads>& scan) {
  const uint32_t bits = stream_bits(image), chunks = chunk_count(bits);
  const int count = (chunks + kRunThreads - 1) / kRunThreads;
  Run* runs = at<Run>(image.runs);
  uint32_t* records = at<uint32_t>(image.chunks);
  const GlobalSource source = {at<const uint32_t>(image.stream), at<const Table>(image.tables)};
  const auto find_stale = [&](int thread) {
    bool stale = false;
    for (int run = thread + 1; run < count; run += kStitchThreads) {
      runs[run].wanted_entry = exit_of(records[run * kRunThreads - 1]);
      stale |= runs[run].wanted_entry != runs[run].entry;
    }
    return stale;
  };
  while (any_thread<kStitchThreads>(find_stale)) {
    each_index<kStitchThreads>(count, [&](int index) {
      Run run = runs[index];
      uint32_t entry = run.wanted_entry, old_entry = run.entry;
      const uint32_t end = lesser<uint32_t>((index + 1) * kRunThreads, chunks);
      for (uint32_t chunk = index * kRunThreads; chunk < end && entry != old_entry; chunk++) {
        NoVisitor visitor;
        const uint32_t old = records[chunk],
                       record = walk(image, source, 0, chunk, bits, entry, visitor);
        records[chunk] = record;
        run.blocks += blocks_of(record) - blocks_of(old);
        entry = exit_of(record), old_entry = exit_of(old);
      }
      runs[index] = {run.wanted_entry, run.wanted_entry, run.blocks};
    });
  }
  const int share = (count + kStitchThreads - 1) / kStitchThreads;
  scan_threads(scan, [&](int thread) {
    uint32_t sum = 0;
    for (int i = thread * share; i < lesser((thread + 1) * share, count); i++)
      sum += runs[i].blocks;
    return sum;
  });
  each_thread<kStitchThreads>([&](int thread) {
    uint32_t sum = scan.before[thread];
    for (int i = thread * share; i < lesser((thread + 1) * share, count); i++) {
      const uint32_t blocks = runs[i].blocks;
      runs[i].blocks = sum;
      sum += blocks;
    }
  });
}

// Notes each block's DC difference and start, and whatever a sound file never has.
struct Indexer {
  const jpeg_image& image;
  uint32_t first;         // the block in which the chunk starts
  uint32_t left, needed;  // blocks from there on: in the image, and for the region
  uint32_t* ac_bits;
  int16_t* differences;
  bool bad;

  GODALI_HD void dc(uint32_t block, uint32_t position, uint32_t symbol, uint32_t window) {
    if (block >= needed) return;
    ac_bits[block] = position;
    differences[block] = int16_t(value_of(symbol, window));
  }
  GODALI_HD void block_end(uint32_t block, uint32_t zigzag, uint32_t symbol) {
    bad |= (zigzag != 64) & (advance_of(symbol) != kEndOfBlock) & (block < left);
  }
  GODALI_HD void interval_end(uint32_t block, uint32_t zigzag, uint32_t interval) {
    if (interval + 1 == image.intervals) return;
    const uint32_t* limits = at<const uint32_t>(image.limits);
    bad |= zigzag != 0 || limits[interval + 1] == limits[interval] ||
           first + block != (interval + 1) * image.interval_mcus * image.mcu_blocks;
  }
};

struct IndexShared {
  RunCopy copy;
  Scan<kRunThreads> scan;
};

// Walks the whole stream, whatever the region, so that a crop never hides damage.
GODALI_HD void index_run(const jpeg_image& image, uint32_t run, IndexShared& shared) {
  const uint32_t bits = stream_bits(image), first = run * kRunThreads;
  if (first >= chunk_count(bits)) return;
  const int chunks = lesser<uint32_t>(chunk_count(bits) - first, kRunThreads);
  const uint32_t* records = at<const uint32_t>(image.chunks) + first;
  shared.copy.load(image, run, bits);
  scan_threads(shared.scan,
               [&](int chunk) { return chunk < chunks ? blocks_of(records[chunk]) : 0; });
  each_index<kRunThreads>(chunks, [&](int chunk) {
    const uint32_t block = at<const Run>(image.runs)[run].blocks + shared.scan.before[chunk];
    const auto from_here = [&](uint32_t count) { return count - lesser(block, count); };
    Indexer indexer = {image,
                       block,
                       from_here(image.blocks),
                       from_here(image.needed_mcus * image.mcu_blocks),
                       at<uint32_t>(image.ac_bits) + block,
                       at<int16_t>(image.dc) + block,
                       at<const uint32_t>(image.limits)[0] == 0};
    const uint32_t entry = first + chunk ? exit_of(records[chunk - 1]) : 0;
    const uint32_t record =
        walk(image, shared.copy, first * kChunkBits, first + chunk, bits, entry, indexer);
    jpeg_findings& findings = *at<jpeg_findings>(image.findings);
    if (indexer.bad) findings.bad_codes = 1;
    if (indexer.left && blocks_of(record) >= indexer.left) findings.complete = 1;
  });
}

GODALI_HD bool indexed(const jpeg_image& image) {
  const jpeg_findings& findings = *at<const jpeg_findings>(image.findings);
  return findings.complete && !findings.bad_codes;
}

constexpr int kSumThreads = 256;

// Turns a component's DC differences into running sums, which ignore restarts.
GODALI_HD void sum_dc(const jpeg_image& image, uint32_t which, Scan<kSumThreads>& scan) {
  if (!indexed(image)) return;
  const jpeg_component& component = image.component[which];
  const uint32_t mcus = image.needed_mcus, share = (mcus + kSumThreads - 1) / kSumThreads;
  const uint32_t own = component.h * component.v, stride = image.mcu_blocks;
  int16_t* dc = at<int16_t>(image.dc) + component.first_slot;
  const auto each_own = [&](int thread, auto visit) {
    for (uint32_t mcu = thread * share; mcu < lesser((thread + 1) * share, mcus); mcu++) {
      for (uint32_t i = 0; i < own; i++) visit(dc[mcu * stride + i]);
    }
  };
  scan_threads(scan, [&](int thread) {
    uint32_t sum = 0;
    each_own(thread, [&](int16_t& difference) { sum += difference; });
    return sum;
  });
  each_thread<kSumThreads>([&](int thread) {
    uint32_t sum = scan.before[thread];
    each_own(thread, [&](int16_t& difference) { difference = int16_t(sum += difference); });
  });
}

}  // namespace godali::jpeg
