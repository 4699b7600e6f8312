// Resamples along one axis. Passes through scratch memory serve what resample_image does not.
#include "elements.h"
#include "resample_taps.h"
#include "runs.h"

namespace godali {
namespace {

// All elements of the run have the same weights, and their taps lie `stride` apart.
template <class T>
GODALI_HD void across_lines(const T* source, int64_t stride, const Taps& taps, int entry, int count,
                            float* sums) {
  const float* weights = taps.weights + entry;
  for (int k = 0; k < taps.count; k++, source += stride, weights += taps.pitch) {
    const float weight = *weights;
    each_element(count,
                 [&](int slot, int i) { sums[slot] = fmaf(weight, float(source[i]), sums[slot]); });
  }
}

template <class T>
GODALI_HD void along_line(const T* source, int channels, const Taps& taps, uint32_t start,
                          int count, float* sums) {
  const Interleaving run(start, channels);
  int entries[kRunSlots], offsets[kRunSlots];
  each_element(count, [&](int slot, int i) {
    entries[slot] = run.pixel(i);
    offsets[slot] = taps.first[entries[slot]] * channels + run.channel(i);
  });
  const float* weights = taps.weights;
  for (int k = 0; k < taps.count; k++, source += channels, weights += taps.pitch) {
    each_element(count, [&](int slot, int) {
      sums[slot] = fmaf(weights[entries[slot]], float(source[offsets[slot]]), sums[slot]);
    });
  }
}

GODALI_HD void resample_axis_tile(const godali_resample_axis& s, uint32_t tile, NoShared&) {
  const Taps taps(s.taps);
  const uint32_t length = s.width * s.channels;
  each_run(tile, s.lines, length, [&](uint32_t line, uint32_t start, int count) {
    const uint32_t plane = line / s.height, frame = plane / s.depth;
    const int row = line - plane * s.height, slice = plane - frame * s.depth;
    const int64_t origin = frame * s.frame_stride +
                           (s.axis == 0 ? taps.first[slice] : slice) * s.slice_stride +
                           (s.axis == 1 ? taps.first[row] : row) * s.row_stride;
    float sums[kRunSlots] = {};
    as_type<float, uint8_t, int16_t, uint16_t>(s.source_type, s.source, [&](const auto* source) {
      if (s.axis == 2) return along_line(source + origin, s.channels, taps, start, count, sums);
      across_lines(source + origin + start, s.axis == 0 ? s.slice_stride : s.row_stride, taps,
                   s.axis == 0 ? slice : row, count, sums);
    });
    as_type<float, uint8_t, int16_t, uint16_t>(s.target_type, s.target, [&](auto* target) {
      target += uint64_t(line) * length + start;
      each_element(count, [&](int slot, int i) {
        constexpr bool whole = sizeof(*target) < sizeof(float);
        store(target[i], whole ? round_to_even(sums[slot]) : canonical(sums[slot]));
      });
    });
  });
}

}  // namespace
}  // namespace godali

#ifdef __CUDACC__
#define BOUNDS \
  godali::kRunThreads, 2  // left to aim for three blocks a multiprocessor, ptxas spills
#else
#define BOUNDS godali::kRunThreads
#endif
GODALI_KERNEL(resample_axis, godali::resample_axis_tile, godali_resample_axis, godali::NoShared,
              BOUNDS)
