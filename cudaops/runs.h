// Kernels that treat each element alone work in runs: up to kRunLength consecutive elements of one
// line of the result. A run is a warp's work on the GPU and a vectorised loop on the host, and what
// is the same for all its elements (coordinates, element types) is settled once.
#pragma once

#include "kernel.h"
#include "run_sizes.h"

namespace godali {

constexpr int kRunThreads = 256;
constexpr int kRunLength = GODALI_RUN_LENGTH;

// How many elements of a run one thread holds.
#ifdef __CUDACC__
constexpr int kRunSlots = kRunLength / 32;
#else
constexpr int kRunSlots = kRunLength;
#endif

// Calls work(line, start, count) for the tile's share of the runs of `lines` lines.
template <class Work>
GODALI_HD void each_run(uint32_t tile, uint32_t lines, uint32_t line_length, Work work) {
  const uint32_t per_line = (line_length + kRunLength - 1) / kRunLength;
  const uint32_t first = tile * GODALI_RUNS_PER_TILE;
  const uint32_t end = lesser(first + GODALI_RUNS_PER_TILE, lines * per_line);
#ifdef __CUDACC__
  for (uint32_t run = first + threadIdx.x / 32; run < end; run += kRunThreads / 32) {
#else
  for (uint32_t run = first; run < end; run++) {
#endif
    const uint32_t line = run / per_line, start = (run - line * per_line) * kRunLength;
    work(line, start, int(lesser<uint32_t>(line_length - start, kRunLength)));
  }
}

// Calls work(slot, i) for the elements i of a run. slot indexes the thread's arrays of kRunSlots.
template <class Work>
GODALI_HD void each_element(int count, Work work) {
#ifdef __CUDACC__
  GODALI_UNROLL
  for (int slot = 0; slot < kRunSlots; slot++) {
    const int i = threadIdx.x % 32 + 32 * slot;
    if (i < count) work(slot, i);
  }
#else
  for (int i = 0; i < count; i++) work(i, i);
#endif
}

// Finds the pixel and channel of each element of a run of interleaved channels, without dividing.
class Interleaving {
 public:
  GODALI_HD Interleaving(uint32_t start, uint32_t channels)
      : channels_(channels), pixel_(start / channels), channel_(start - pixel_ * channels) {
    // With more channels than a run has elements, a run crosses into at most one more pixel.
    const bool many = channels > kRunLength;
    reciprocal_ = (1u << kShift) / (many ? kRunLength : channels) + 1;
    bias_ = many ? kRunLength - lesser<uint32_t>(channels - channel_, kRunLength) : channel_;
  }

  GODALI_HD int pixel(int i) const { return pixel_ + crossed(i); }
  GODALI_HD int channel(int i) const { return channel_ + i - crossed(i) * channels_; }

 private:
  static constexpr int kShift = 20;

  GODALI_HD uint32_t crossed(int i) const { return (bias_ + i) * reciprocal_ >> kShift; }

  uint32_t channels_, pixel_, channel_, reciprocal_, bias_;
};

}  // namespace godali
