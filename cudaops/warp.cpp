// Gives each target pixel the value at some place in the source. Pixel (0, 0) spans 0 to 1.
#include "warp.h"

#include <type_traits>

#include "draws.h"

namespace godali {
namespace {

constexpr int kThreads = 256, kMostTaps = 6;

struct Point {
  float x, y, z;
};

GODALI_HD float dot(const float* row, Point p) {
  return row[0] * p.x + (row[1] * p.y + (row[2] * p.z + row[3]));
}

GODALI_HD float random_step(uint32_t bits, float steps) {
  return float(int(uint64_t(bits) * uint32_t(steps) >> 32) - int(steps) / 2);
}

GODALI_HD Point place(const godali_warp& w, int mapping, int x, int y, int z, int pixel) {
  const Point center = {x + 0.5f, y + 0.5f, z + 0.5f};
  if (mapping <= GODALI_PERSPECTIVE) {
    const Point p = {dot(w.matrix, center), dot(w.matrix + 4, center), dot(w.matrix + 8, center)};
    return mapping == GODALI_AFFINE ? p : Point{p.x / p.z, p.y / p.z, 0};
  }
  const float *map_x = at<const float>(w.map_x), *map_y = at<const float>(w.map_y);
  if (mapping == GODALI_MAPS) return {map_x[pixel] + w.matrix[0], map_y[pixel] + w.matrix[0], 0};
  if (mapping == GODALI_WAVES) return {x + map_x[y], y + map_y[x], 0};
  if (mapping == GODALI_JITTER) {
    const Draw draw = philox(w.key, pixel, 0);
    return {
        clamp(center.x + random_step(draw.first, w.matrix[0]), 0.5f, w.source_extent[2] - 0.5f),
        clamp(center.y + random_step(draw.second, w.matrix[0]), 0.5f, w.source_extent[1] - 0.5f),
        0};
  }
  const float middle_x = w.source_extent[2] * 0.5f, middle_y = w.source_extent[1] * 0.5f;
  const float dx = center.x - middle_x, dy = center.y - middle_y;
  const int reach = greater(greater(w.source_extent[1], w.source_extent[2]) / 2, 1);
  const float radius = sqrtf(dx * dx + dy * dy) / float(reach);
  return {middle_x + radius * dx, middle_y + radius * dy, 0};
}

// The pixel at or before a position, and the distance from it.
struct Split {
  int index;
  float fraction;
};

GODALI_HD Split split(float position) {
  position = saturate(position, -0x1p30f, 0x1p30f);
  const int truncated = int(position), index = truncated - (position < float(truncated));
  return {index, position - float(index)};
}

// The sine of pi times x, for x from -1 to 1.
GODALI_HD float sine_of_half_turns(float x) {
  const float angle = copysignf(lesser(fabsf(x), 1 - fabsf(x)), x) * float(real::kPi);
  float series = 1;
  GODALI_UNROLL
  for (int n = 10; n >= 2; n -= 2) series = 1 - series * (angle * angle * (1.0f / (n * (n + 1))));
  return angle * series;
}

// The triangle, the cubic with a slope of -3/4, or Lanczos' window of three lobes.
GODALI_HD float weight_at(float distance, int taps) {
  if (taps == 2) return 1 - distance;
  if (taps == 4) {
    return distance <= 1 ? (1.25f * distance - 2.25f) * distance * distance + 1
                         : ((-0.75f * distance + 3.75f) * distance - 6) * distance + 3;
  }
  if (distance < 1e-4f) return 1;
  return sine_of_half_turns(distance > 1 ? distance - 2 : distance) *
         sine_of_half_turns(distance / 3) * (3 / float(real::kPi * real::kPi)) /
         (distance * distance);
}

struct Taps {
  int index[kMostTaps];
  float weight[kMostTaps];
};

GODALI_HD void find_taps(Taps& to, float position, int extent, int taps, int border) {
  const Split before = split(position - 0.5f);
  float total = 0;
  GODALI_ROLLED
  for (int n = 0; n < taps; n++) {
    const int step = n + 1 - taps / 2;
    to.index[n] = within(before.index + step, extent, border);
    total += to.weight[n] = weight_at(fabsf(float(step) - before.fraction), taps);
  }
  GODALI_ROLLED
  for (int n = 0; n < taps; n++) to.weight[n] /= total;
}

template <class T>
struct Sampler {
  const godali_warp& w;
  const T* source;
  int height, width, channels;
  bool is_volume;

  // The offset of a pixel, or -1 if one of its indexes is.
  GODALI_HD int offset(int z, int y, int x) const {
    return (z | y | x) < 0 ? -1 : ((z * height + y) * width + x) * channels;
  }

  GODALI_HD float value(int offset, int channel) const {
    return offset < 0 ? w.fill[lesser<int>(channel, GODALI_WARP_FILLS - 1)]
                      : float(source[offset + channel]);
  }

  // Floats are copied bit for bit, so that other types of their size can pass for them.
  template <class Put>
  GODALI_HD void nearest(Point p, Put put) const {
    const int z = is_volume ? within(split(p.z).index, w.source_extent[0], w.border) : 0;
    const int from = offset(z, within(split(p.y).index, height, w.border),
                            within(split(p.x).index, width, w.border));
    for (int c = 0; c < channels; c++) put(c, value(from, c));
  }

  template <class Put>
  GODALI_HD void bilinear(Point p, Put put) const {
    const Split x = split(p.x - 0.5f), y = split(p.y - 0.5f);
    const auto blend = [&](int c, float a, float b, float below_a, float below_b) {
      const float upper = a + (b - a) * x.fraction,
                  lower = below_a + (below_b - below_a) * x.fraction;
      const float blended = upper + (lower - upper) * y.fraction;
      put(c, sizeof(T) == 1 ? blended : canonical(blended));
    };
    if (channels == 3 && x.index >= 0 && x.index < width - 1 && y.index >= 0 &&
        y.index < height - 1) {
      const T *upper = source + (y.index * width + x.index) * 3, *lower = upper + width * 3;
      float near[12];
      GODALI_UNROLL
      for (int n = 0; n < 6; n++) near[n] = upper[n], near[6 + n] = lower[n];
      GODALI_UNROLL
      for (int c = 0; c < 3; c++) blend(c, near[c], near[3 + c], near[6 + c], near[9 + c]);
      return;
    }
    const int left = within(x.index, width, w.border), right = within(x.index + 1, width, w.border);
    const int top = within(y.index, height, w.border),
              bottom = within(y.index + 1, height, w.border);
    for (int c = 0; c < channels; c++) {
      blend(c, value(offset(0, top, left), c), value(offset(0, top, right), c),
            value(offset(0, bottom, left), c), value(offset(0, bottom, right), c));
    }
  }

  template <class Put>
  GODALI_HD void weighted(Point p, Put put) const {
    Taps x, y, z;
    const int taps = w.taps, slices = is_volume ? taps : 1;
    find_taps(x, p.x, width, taps, w.border);
    find_taps(y, p.y, height, taps, w.border);
    z.index[0] = 0, z.weight[0] = 1;
    if (is_volume) find_taps(z, p.z, w.source_extent[0], taps, w.border);
    GODALI_ROLLED
    for (int c = 0; c < channels; c++) {
      float sum = 0;
      GODALI_ROLLED
      for (int k = 0; k < slices; k++) {
        GODALI_ROLLED
        for (int j = 0; j < taps; j++) {
          float row = 0;
          GODALI_ROLLED
          for (int i = 0; i < taps; i++)
            row += x.weight[i] * value(offset(z.index[k], y.index[j], x.index[i]), c);
          sum += z.weight[k] * y.weight[j] * row;
        }
      }
      put(c, canonical(sum));
    }
  }
};

// IsPhoto promises an affine warp of an image from RGB bytes to RGB bytes, with at most two taps.
template <bool IsPhoto>
GODALI_HD void warp_tile(const godali_warp& w, uint32_t tile, NoShared&) {
  constexpr int kWidth = GODALI_WARP_TILE_WIDTH, kHeight = GODALI_WARP_TILE_HEIGHT;
  const int height = w.target_extent[1], width = w.target_extent[2], taps = w.taps;
  const int channels = IsPhoto ? 3 : w.channels, mapping = IsPhoto ? int(GODALI_AFFINE) : w.mapping;
  const bool to_bytes = IsPhoto || w.target_type == kUint8, is_volume = !IsPhoto && w.is_volume;
  const uint32_t across = (width + kWidth - 1) / kWidth, down = (height + kHeight - 1) / kHeight;
  const int left = tile % across * kWidth, top = tile / across % down * kHeight;
  const int z = IsPhoto ? 0 : tile / across / down;
  const uint64_t target = w.target;
  as_type<uint8_t, float>(IsPhoto ? int(kUint8) : w.source_type, w.source, [&](auto* source) {
    using Source = Sampler<std::remove_pointer_t<decltype(source)>>;
    const Source sampler = {w, source, w.source_extent[1], w.source_extent[2], channels, is_volume};
    each_index<kThreads>(kWidth * lesser(kHeight, height - top), [&](uint32_t i) {
      const int x = left + i % kWidth, y = top + i / kWidth;
      if (x >= width) return;
      const int pixel = (z * height + y) * width + x;
      const auto put = [&](int channel, float value) {
        const int element = pixel * channels + channel;
        if (IsPhoto) {
          // Blends of bytes need no clamping.
          at<uint8_t>(target)[element] = int(value + kAlmostHalf);
        } else if (to_bytes) {
          store(at<uint8_t>(target)[element], value);
        } else {
          at<float>(target)[element] = value;
        }
      };
      const Point p = place(w, mapping, x, y, z, pixel);
      if (taps == 1) return sampler.nearest(p, put);
      if (IsPhoto || (taps == 2 && !is_volume)) return sampler.bilinear(p, put);
      sampler.weighted(p, put);
    });
  });
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(warp, godali::warp_tile<false>, godali_warp, godali::NoShared, godali::kThreads)
GODALI_KERNEL(warp_photo, godali::warp_tile<true>, godali_warp, godali::NoShared, godali::kThreads)
