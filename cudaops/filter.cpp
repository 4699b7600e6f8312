// Computes each element from a window around it: a weighted sum, or the value of some rank.
#ifndef __CUDACC__
// Exact exception flags would keep choices from being vectorised.
#pragma GCC optimize("no-trapping-math", "fp-contract=off")
#endif

#include "filter.h"

#include "elements.h"

namespace godali {
namespace {

constexpr int kThreads = 256;
// The neighbouring elements of a row that are computed together. No result depends on it.
#ifdef __CUDACC__
constexpr int kRun = 4;
#else
constexpr int kRun = GODALI_FILTER_RUN;
#endif

// Where a run starts in the target, and how many of its elements exist.
struct Run {
  int z, y, x, channel, first, count, offset;
};

// Reads a run that lies some pixels along a row, and may leave it.
template <class T>
GODALI_HD void gather_at_edge(const godali_filter& f, const T* row, Run run, int step, T* values) {
  const int channels = f.channels, width = f.source_extent[2];
  int x = run.x + step, channel = run.channel, from = within(x, width, f.border);
  for (int n = 0; n < kRun; n++) {
    if (n >= run.count) continue;
    if (from >= 0) values[n] = row[from * channels + channel];
    if (++channel == channels) channel = 0, from = within(++x, width, f.border);
  }
}

// Calls visit(tap, values) for each position in the window, with what the run's elements see there.
template <class T, class Visit>
GODALI_HD void each_tap(const godali_filter& f, const T* source, Run run, Visit visit) {
  const int channels = f.channels, length = f.source_extent[2] * channels;
  const T fill = T(f.fill);
  int tap = 0;
  GODALI_ROLLED
  for (int k = 0; k < f.window[0]; k++) {
    const int z = within(run.z + k - f.anchor[0], f.source_extent[0], f.border);
    GODALI_ROLLED
    for (int j = 0; j < f.window[1]; j++) {
      const int y = within(run.y + j - f.anchor[1], f.source_extent[1], f.border);
      const bool has_row = (z | y) >= 0;
      const T* row = source + (has_row ? (z * f.source_extent[1] + y) * length : 0);
      GODALI_ROLLED
      for (int step = -f.anchor[2]; step < f.window[2] - f.anchor[2]; step++, tap++) {
        const int64_t first = run.first + int64_t(step) * channels;
        if (has_row && first >= 0 && first + kRun <= length) {
          visit(tap, row + first);
          continue;
        }
        T values[kRun];
        for (int n = 0; n < kRun; n++) values[n] = fill;
        if (has_row) gather_at_edge(f, row, run, step, values);
        visit(tap, values);
      }
    }
  }
}

template <class T>
GODALI_HD void put(T* target, Run run, const float* results) {
  T stored[kRun];
  for (int n = 0; n < kRun; n++) store(stored[n], canonical(results[n]));
  if (run.count == kRun) {
    for (int n = 0; n < kRun; n++) target[run.offset + n] = stored[n];
    return;
  }
  for (int n = 0; n < kRun; n++) {
    if (n < run.count) target[run.offset + n] = stored[n];
  }
}

// Calls compute(source, run, results) for each run of a tile, and stores the results.
template <class Compute>
GODALI_HD void each_run(const godali_filter& f, uint32_t tile, Compute compute) {
  constexpr uint32_t kRuns = GODALI_FILTER_TILE / kRun, kSplit = GODALI_FILTER_RUN / kRun;
  const uint32_t channels = f.channels, height = f.target_extent[1];
  const uint32_t length = f.target_extent[2] * channels;
  const uint32_t across = (length + GODALI_FILTER_RUN - 1) / GODALI_FILTER_RUN;
  as_type<uint8_t, float>(f.source_type, f.source, [&](const auto* source) {
    each_index<kThreads>(kRuns, [&](uint32_t i) {
      const uint32_t piece = tile * (kRuns / kSplit) + i / kSplit, row = piece / across;
      const uint32_t first = piece % across * GODALI_FILTER_RUN + i % kSplit * kRun;
      if (row >= f.target_extent[0] * height || first >= length) return;
      const Run run = {
          int(row / height),        int(row % height), int(first / channels),
          int(first % channels),    int(first),        lesser<int>(kRun, length - first),
          int(row * length + first)};
      float results[kRun];
      compute(source, run, results);
      as_type<uint8_t, float>(f.target_type, f.target,
                              [&](auto* target) { put(target, run, results); });
    });
  });
}

GODALI_HD void convolve_tile(const godali_filter& f, uint32_t tile, NoShared&) {
  const float *weights = at<const float>(f.weights), *addend = at<const float>(f.addend);
  each_run(f, tile, [&](const auto* source, Run run, float* sums) {
    for (int n = 0; n < kRun; n++) sums[n] = 0;
    each_tap(f, source, run, [&](int tap, const auto* values) {
      const float weight = weights[tap];
      for (int n = 0; n < kRun; n++) sums[n] += weight * float(values[n]);
    });
    if (!addend) return;
    for (int n = 0; n < kRun; n++) {
      if (n < run.count) sums[n] += addend[run.offset + n];
    }
  });
}

// Keys are unsigned integers in the order of the values.
GODALI_HD uint8_t key_of(uint8_t value) { return value; }
GODALI_HD float value_of(uint8_t key) { return key; }

GODALI_HD uint32_t key_of(float value) {
  const uint32_t bits = bits_as<uint32_t>(value);
  return bits >> 31 ? ~bits : bits | 1u << 31;
}

GODALI_HD float value_of(uint32_t key) { return bits_as<float>(key >> 31 ? key ^ 1u << 31 : ~key); }

GODALI_HD void rank_tile(const godali_filter& f, uint32_t tile, NoShared&) {
  each_run(f, tile, [&](const auto* source, Run run, float* results) {
    using Key = decltype(key_of(*source));
    const bool median = f.statistic == GODALI_MEDIAN;
    const Key flip = f.statistic == GODALI_LEAST ? Key(~0u) : 0;
    const int rank = f.window[0] * f.window[1] * f.window[2] / 2;
    Key found[kRun] = {};
    // The median is the greatest key with at most rank keys below it. Each round finds a bit of it.
    GODALI_ROLLED
    for (Key bit = median ? Key(1u << (8 * sizeof(Key) - 1)) : 1; bit; bit >>= 1) {
      uint16_t below[kRun] = {};
      each_tap(f, source, run, [&](int, const auto* values) {
        if (median) {
          for (int n = 0; n < kRun; n++) below[n] += key_of(values[n]) < Key(found[n] | bit);
        } else {
          for (int n = 0; n < kRun; n++)
            found[n] = greater<Key>(found[n], key_of(values[n]) ^ flip);
        }
      });
      for (int n = 0; n < kRun; n++) found[n] |= median && below[n] <= rank ? bit : 0;
    }
    for (int n = 0; n < kRun; n++) results[n] = value_of(Key(found[n] ^ flip));
  });
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(convolve, godali::convolve_tile, godali_filter, godali::NoShared, godali::kThreads)
GODALI_KERNEL(rank_filter, godali::rank_tile, godali_filter, godali::NoShared, godali::kThreads)
