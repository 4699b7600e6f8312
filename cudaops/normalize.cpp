// A strided copy that pads, normalises and casts: any crop, flip and transposition in one pass.
#include "normalize.h"

#include "elements.h"
#include "runs.h"

namespace godali {
namespace {

// Where a line of the result comes from.
struct Line {
  int64_t origin;
  int channel;
  bool inside;
};

GODALI_HD bool inside(const godali_normalize_dim& dim, int index) {
  return index >= dim.low && index < dim.high;
}

GODALI_HD Line locate(const godali_normalize& s, uint32_t line) {
  Line found{s.origin, 0, true};
  GODALI_UNROLL
  for (int d = GODALI_NORMALIZE_OUTER_DIMS - 1; d >= 0; d--) {
    const godali_normalize_dim& dim = s.outer[d];
    const uint32_t rest = dim.extent > 1 ? line / dim.extent : line;
    const int index = line - rest * dim.extent;
    line = rest;
    found.origin += index * dim.stride;
    found.inside &= inside(dim, index);
    if (d == s.channel_dim) found.channel = index;
  }
  return found;
}

// Loads a run of one channel that has no padding.
template <class T>
GODALI_HD void load_plain(const T* source, int64_t stride, godali_channel channel, int count,
                          float* values) {
  const auto load = [&](int64_t step) {
    each_element(count, [&](int slot, int i) {
      values[slot] = (to_float(source[i * step]) - channel.mean) * channel.scale;
    });
  };
#ifndef __CUDACC__
  // Only a constant stride is vectorised.
  if (stride == 1) return load(1);
  if (stride == -1) return load(-1);
  if (stride == 3 && sizeof(T) == 1) return load(3);
#endif
  load(stride);
}

template <class T>
GODALI_HD void load_any(const godali_normalize& s, const T* source, const Line& line,
                        uint32_t start, int count, float* values) {
  const godali_normalize_dim pixels = s.pixels, interleaved = s.interleaved;
  const godali_channel* channels = at<const godali_channel>(s.channels) + line.channel;
  const Interleaving run(start, interleaved.extent);
  each_element(count, [&](int slot, int i) {
    const int pixel = run.pixel(i), c = run.channel(i);
    if (line.inside && inside(pixels, pixel) && inside(interleaved, c)) {
      const T element = source[line.origin + pixel * pixels.stride + c * interleaved.stride];
      values[slot] = (to_float(element) - channels[c].mean) * channels[c].scale;
    } else {
      values[slot] = channels[c].fill;
    }
  });
}

GODALI_HD void normalize_tile(const godali_normalize& s, uint32_t tile, NoShared&) {
  const uint32_t length = s.pixels.extent * s.interleaved.extent;
  each_run(tile, s.lines, length, [&](uint32_t index, uint32_t start, int count) {
    const Line line = locate(s, index);
    const bool plain = line.inside && s.interleaved.extent == 1 && inside(s.interleaved, 0) &&
                       inside(s.pixels, start) && inside(s.pixels, start + count - 1);
    float values[kRunSlots];
    as_type<uint8_t, float, int16_t, uint16_t, int32_t, Half>(
        s.source_type, s.source, [&](const auto* source) {
          if (!plain) return load_any(s, source, line, start, count, values);
          load_plain(source + (line.origin + start * s.pixels.stride), s.pixels.stride,
                     at<const godali_channel>(s.channels)[line.channel], count, values);
        });
    as_type<float, Half, BFloat16, uint8_t, int8_t>(s.target_type, s.target, [&](auto* target) {
      target += uint64_t(index) * length + start;
      each_element(count, [&](int slot, int i) { store(target[i], canonical(values[slot])); });
    });
  });
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(normalize, godali::normalize_tile, godali_normalize, godali::NoShared,
              godali::kRunThreads)
