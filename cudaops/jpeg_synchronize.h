// Finds the state in which a decoder enters each chunk of the stream, with a thread for each chunk.
//
// A Huffman decoder that starts at a wrong place soon falls into step with the right one
// (Weissenberger and Schmidt, arXiv 2111.09219). So each thread guesses its entry, and chunks are
// walked again until each one's entry is its neighbour's exit. The first entry is known, so then
// all are right.
#pragma once

#include "jpeg_walk.h"

namespace godali::jpeg {

struct SyncShared {
  RunCopy copy;
  uint32_t records[kRunThreads];
  uint16_t entries[kRunThreads];
  uint8_t stale[kRunThreads];
  uint32_t stale_count[2], blocks;
};

// Brings the chunks of a run into step with its first one. Runs pass their exits on as they go, but
// never wait for one another: that only saves stitch_runs work.
GODALI_HD void synchronize_run(const jpeg_image& image, uint32_t index, SyncShared& shared) {
  const uint32_t bits = stream_bits(image), first = index * kRunThreads;
  if (first >= chunk_count(bits)) return;
  const int chunks = lesser<uint32_t>(chunk_count(bits) - first, kRunThreads);
  jpeg_run* run = at<jpeg_run>(image.runs) + index;
  shared.copy.load(image, index, bits);
  each_thread<kRunThreads>([&](int thread) {
    shared.entries[thread] = 0;
    shared.stale[thread] = thread;
    if (thread == 0) shared.stale_count[0] = chunks, shared.blocks = 0;
  });
  // The stale chunks are listed, so that whole warps rest while few are left.
  for (int round = 0; shared.stale_count[round]; round ^= 1) {
    each_index<kRunThreads>(shared.stale_count[round], [&](int i) {
      const int chunk = shared.stale[i];
      const uint32_t record = walk(image, shared.copy.lookups, shared.copy.rows[chunk],
                                   first + chunk, bits, shared.entries[chunk], NoVisitor());
      shared.records[chunk] = record;
      if (chunk == kRunThreads - 1) store_relaxed(&run[1].wanted_entry, exit_of(record));
      if (i == 0) shared.stale_count[round ^ 1] = 0;
    });
    each_index<kRunThreads>(chunks, [&](int chunk) {
      const uint32_t wanted =
          chunk ? exit_of(shared.records[chunk - 1]) : load_relaxed(&run->wanted_entry);
      if (shared.entries[chunk] == wanted) return;
      shared.entries[chunk] = wanted;
      shared.stale[block_add(&shared.stale_count[round ^ 1], 1)] = chunk;
    });
  }
  each_index<kRunThreads>(chunks, [&](int chunk) {
    at<uint32_t>(image.chunks)[first + chunk] = shared.records[chunk];
    block_add(&shared.blocks, blocks_of(shared.records[chunk]));
  });
  each_index<kRunThreads>(
      1, [&](int) { run->entry = shared.entries[0], run->blocks = shared.blocks; });
}

constexpr int kStitchThreads = 128;

struct StitchShared {
  Lookup lookups[JPEG_TABLES];
  uint32_t rows[kStitchThreads][kChunkWords + kWordsAhead];
  Scan<kStitchThreads> scan;
};

// Walks a run from its wanted entry, until it is in step with what is recorded.
GODALI_HD void repair_run(const jpeg_image& image, uint32_t index, uint32_t bits,
                          const Lookup* lookups, uint32_t* row) {
  jpeg_run& run = at<jpeg_run>(image.runs)[index];
  uint32_t* records = at<uint32_t>(image.chunks);
  uint32_t entry = run.wanted_entry, old_entry = run.entry;
  const uint32_t end = lesser((index + 1) * kRunThreads, chunk_count(bits));
  for (uint32_t chunk = index * kRunThreads; chunk < end && entry != old_entry; chunk++) {
    GODALI_UNROLL
    for (uint32_t i = 0; i < kChunkWords + kWordsAhead; i++) {
      row[i] = swap_bytes(
          at<const uint32_t>(image.stream)[lesser(chunk * kChunkWords + i, bits / 32 + 1)]);
    }
    const uint32_t old = records[chunk],
                   record = walk(image, lookups, row, chunk, bits, entry, NoVisitor());
    records[chunk] = record;
    run.blocks += blocks_of(record) - blocks_of(old);
    entry = exit_of(record), old_entry = exit_of(old);
  }
  run.entry = run.wanted_entry;
}

// Brings an image's runs into step with one another, and counts the blocks before each.
GODALI_HD void stitch_runs(const jpeg_image& image, uint32_t, StitchShared& shared) {
  const uint32_t bits = stream_bits(image);
  const int count = (chunk_count(bits) + kRunThreads - 1) / kRunThreads;
  jpeg_run* runs = at<jpeg_run>(image.runs);
  const auto find_stale = [&](int thread) {
    bool stale = false;
    for (int run = thread + 1; run < count; run += kStitchThreads) {
      runs[run].wanted_entry = exit_of(at<const uint32_t>(image.chunks)[run * kRunThreads - 1]);
      stale |= runs[run].wanted_entry != runs[run].entry;
    }
    return stale;
  };
  for (bool loaded = false; any_thread<kStitchThreads>(find_stale); loaded = true) {
    if (!loaded) load_lookups<kStitchThreads>(image, 0, table_count(image), shared.lookups);
    each_index<kStitchThreads>(count, [&](int run) {
      repair_run(image, run, bits, shared.lookups, shared.rows[run % kStitchThreads]);
    });
  }
  Scan<kStitchThreads>& scan = shared.scan;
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

}  // namespace godali::jpeg
