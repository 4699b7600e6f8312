// Notes where each 8x8 block starts in the stream, and its DC value. No other coefficient is
// stored: the inverse DCT decodes the blocks that it needs from their starts.
#pragma once

#include "jpeg_walk.h"

namespace godali::jpeg {

struct alignas(8) BlockStart {
  uint32_t ac_bit;  // where its AC codes start
  // The DC symbol, with its bits in the upper half; after sum_dc, the running sum.
  uint32_t dc;
};

// Notes each block's start, and whatever a sound file never has.
struct Indexer {
  const jpeg_image& image;
  uint32_t first;   // the block in which the chunk starts
  uint32_t needed;  // the blocks from there on that the region needs
  BlockStart* starts;
  uint32_t bad;

  GODALI_HD void symbol(bool within_interval, uint32_t block, uint32_t zigzag, uint32_t end,
                        uint32_t symbol, uint32_t window) {
    const uint32_t advance = advance_of(symbol);
    bad = within_interval & (zigzag + advance > 64) & (advance != kEndOfBlock) ? 1 : bad;
    const BlockStart start = {end, bits_of(symbol, window) << 16 | symbol};
    if (within_interval & (zigzag == 0) & (block < needed)) starts[block] = start;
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
    const uint32_t block = at<const jpeg_run>(image.runs)[run].blocks + shared.scan.before[chunk];
    const uint32_t needed = image.needed_mcus * image.mcu_blocks;
    Indexer indexer = {image, block, needed - lesser(block, needed),
                       at<BlockStart>(image.starts) + block,
                       at<const uint32_t>(image.limits)[0] == 0};
    const uint32_t entry = first + chunk ? exit_of(records[chunk - 1]) : 0;
    const uint32_t record = walk(image, shared.copy.lookups, shared.copy.rows[chunk], first + chunk,
                                 bits, entry, indexer);
    jpeg_findings& findings = *at<jpeg_findings>(image.findings);
    if (indexer.bad) findings.bad_codes = 1;
    if (block + blocks_of(record) >= image.blocks) findings.complete = 1;
  });
}

GODALI_HD bool indexed(const jpeg_image& image) {
  const jpeg_findings& findings = *at<const jpeg_findings>(image.findings);
  return findings.complete && !findings.bad_codes;
}

constexpr int kSumThreads = 512;

// Turns a component's DC differences into running sums, which ignore restarts. Neighbouring threads
// take neighbouring MCUs, so that they share their loads.
GODALI_HD void sum_dc(const jpeg_image& image, uint32_t which, Scan<kSumThreads>& scan) {
  if (!indexed(image)) return;
  const jpeg_component& component = image.component[which];
  const uint32_t mcus = image.needed_mcus, own = component.h * component.v;
  const uint32_t stride = image.mcu_blocks;
  BlockStart* starts = at<BlockStart>(image.starts) + component.first_slot;
  for (uint32_t first = 0, carried = 0; first < mcus; first += kSumThreads) {
    const auto each_own = [&](int thread, auto visit) {
      if (first + thread >= mcus) return;
      GODALI_UNROLL
      for (uint32_t i = 0; i < 4; i++) {
        if (i < own) visit(starts[(first + thread) * stride + i].dc);
      }
    };
    scan_threads(scan, [&](int thread) {
      uint32_t sum = 0;
      each_own(thread, [&](uint32_t dc) { sum += value_of(dc, dc >> 16); });
      return sum;
    });
    const uint32_t before = carried;
    carried += scan.total;
    each_thread<kSumThreads>([&](int thread) {
      uint32_t sum = before + scan.before[thread];
      each_own(thread, [&](uint32_t& dc) { dc = sum += value_of(dc, dc >> 16); });
    });
  }
}

}  // namespace godali::jpeg
