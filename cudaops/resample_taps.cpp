// Makes the taps of each axis of each sample. Axis.firstTap in Go must agree with it.
#include "resample_taps.h"

namespace godali {
namespace {

// The index in the whole result of an entry of the table.
GODALI_HD int result_index(const godali_resample_taps& s, int entry) {
  entry = lesser(entry, s.size - 1);
  return s.start + (s.reversed ? s.size - 1 - entry : entry);
}

// The limits keep the conversion defined, and lie far outside any source.
GODALI_HD int to_index(const godali_resample_taps& s, float whole) {
  return int(lesser(s.base + int64_t(clamp(whole, -0x1.8p30f, 0x1.8p30f)), int64_t{INT32_MAX}));
}

GODALI_HD void pick(const godali_resample_taps& s, int entry, float position) {
  const Taps taps(s.taps);
  taps.first[entry] = clamp(to_index(s, floorf(position)), 0, s.extent - 1) - s.held;
  taps.weights[entry] = 1;
}

GODALI_HD void pick_running(const godali_resample_taps& s) {
  float position = s.origin + 0.5f * s.step;
  for (int index = 0; index < s.start; index++) position += s.step;
  for (int i = 0; i < s.size; i++, position += s.step) {
    const int entry = s.reversed ? s.size - 1 - i : i;
    const int end = entry == s.size - 1 ? s.taps.pitch : entry + 1;
    for (int repeated = entry; repeated < end; repeated++) pick(s, repeated, position);
  }
}

GODALI_HD void filter(const godali_resample_taps& s, int entry) {
  const Taps taps(s.taps);
  const float* curve = at<const float>(s.curve);
  const float position = float(result_index(s, entry)) * s.step + s.origin;
  const float whole = ceilf(position), phase = whole - position;
  const auto sum = [&](int from, int to) {
    float total = 0;
    for (int k = from; k < to; k++) {
      const float x = (phase + float(k)) * s.curve_step;
      const int point = lesser(int(x), s.points);
      total += curve[point] + (x - float(point)) * (curve[point + 1] - curve[point]);
    }
    return total;
  };
  const float total = sum(0, s.support);
  const int start = to_index(s, whole), first = clamp(start, 0, s.extent - taps.count);
  taps.first[entry] = first - s.held;
  // The edge pixels stand for all beyond them, so the passes need no bounds checks.
  for (int k = 0; k < taps.count; k++) {
    const int64_t pixel = first + k, tap = pixel - start;
    const int from = pixel == 0 ? 0 : clamp<int64_t>(tap, 0, s.support);
    const int to = pixel == s.extent - 1 ? s.support : clamp<int64_t>(tap + 1, 0, s.support);
    const float weight = sum(from, to);
    taps.weights[int64_t(k) * taps.pitch + entry] = total != 0 ? weight / total : weight;
  }
}

GODALI_HD void make_taps(const godali_resample_taps& s, uint32_t tile, NoShared&) {
  const int offset = tile * GODALI_TAPS_THREADS;
  const int count = lesser<int>(s.taps.pitch - offset, GODALI_TAPS_THREADS);
  each_index<GODALI_TAPS_THREADS>(count, [&](int i) {
    const int entry = offset + i;
    if (s.sampling == GODALI_FILTERED) {
      filter(s, entry);
    } else if (s.sampling == GODALI_NEAREST) {
      pick(s, entry, s.origin + (float(result_index(s, entry)) + 0.5f) * s.step);
    } else if (entry == 0) {
      pick_running(s);
    }
  });
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(resample_taps, godali::make_taps, godali_resample_taps, godali::NoShared,
              GODALI_TAPS_THREADS)
