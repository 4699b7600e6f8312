// Moves pixels as Pillow does: by a table for each axis, or by an affine matrix.
#include "pillow_pixels.h"

namespace godali {
namespace {

GODALI_HD Rgb fill_of(const godali_edit& edit) {
  return {edit.fill[0], edit.fill[1], edit.fill[2]};
}

GODALI_HD Rgb pixel_or_fill(const godali_edit& edit, int64_t x, int64_t y) {
  const bool inside = x >= 0 && y >= 0 && x < edit.source.width && y < edit.source.height;
  return inside ? pixel(edit.source, int(x), int(y)) : fill_of(edit);
}

GODALI_HD void gather(const godali_edit& edit, uint32_t tile, NoShared&) {
  const int32_t *columns = at<const int32_t>(edit.table), *rows = columns + edit.width;
  paint(edit, tile, [&](int x, int y) { return pixel_or_fill(edit, columns[x], rows[y]); });
}

// Interpolates between sample(0) and sample(1).
template <class Sample>
GODALI_HD double between(bool cubic, double fraction, Sample sample) {
  const double low = sample(0), high = sample(1);
  if (!cubic) return low + (high - low) * fraction;
  const double before = sample(-1), after = sample(2);
  const double second = 2 * (before - low) + high - after, third = -before + low - high + after;
  return low + fraction * ((high - before) + fraction * (second + fraction * third));
}

GODALI_HD Rgb interpolate(const godali_edit& edit, double x, double y) {
  const godali_picture& source = edit.source;
  if (!(x >= 0 && y >= 0 && x < source.width && y < source.height)) return fill_of(edit);
  if (edit.variant == GODALI_PILLOW_NEAREST) return pixel(source, int(x), int(y));
  const bool cubic = edit.variant == GODALI_PILLOW_BICUBIC;
  const int left = int(floor(x - 0.5)), top = int(floor(y - 0.5));
  return each_channel([&](int channel) {
    const double level = between(cubic, y - 0.5 - top, [&](int down) {
      const int row = clamp(top + down, 0, source.height - 1);
      return between(cubic, x - 0.5 - left, [&](int across) {
        return place(source, clamp(left + across, 0, source.width - 1), row)[channel];
      });
    });
    return int(clamp(level, 0.0, 255.0));
  });
}

GODALI_HD void affine(const godali_edit& edit, uint32_t tile, NoShared&) {
  const double* m = edit.matrix;
  if (edit.variant == GODALI_PILLOW_FIXED_POINT) {
    const int64_t xx = m[0], xy = m[1], x0 = m[2], yx = m[3], yy = m[4], y0 = m[5];
    paint(edit, tile, [&](int x, int y) {
      return pixel_or_fill(edit, (xx * x + xy * y + x0) >> 16, (yx * x + yy * y + y0) >> 16);
    });
    return;
  }
  paint(edit, tile, [&](int column, int row) {
    const double x = column + 0.5, y = row + 0.5;
    return interpolate(edit, m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]);
  });
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(pillow_gather, godali::gather, godali_edit, godali::NoShared, godali::kEditThreads)
GODALI_KERNEL(pillow_affine, godali::affine, godali_edit, godali::NoShared, godali::kEditThreads)
