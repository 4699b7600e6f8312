// The tile of resample_image, which its portable and its AVX2 form share.
#pragma once

#include "elements.h"
#include "resample_taps.h"

namespace godali {

constexpr int kBandRows = GODALI_BAND_ROWS;
constexpr int kStripElements = GODALI_STRIP_ELEMENTS;

struct ImageTile {
  ImageTile() = default;
  GODALI_HD ImageTile(const godali_resample_image& s, uint32_t tile)
      : rows(s.rows), columns(s.columns) {
    const uint32_t bands_before = s.strips > 1 ? tile / s.strips : tile;
    const uint32_t frame = bands_before < uint32_t(s.bands) ? 0 : bands_before / s.bands;
    top = (bands_before - frame * s.bands) * kBandRows;
    left = (tile - bands_before * s.strips) * s.strip_width;
    height = lesser(s.height - top, kBandRows);
    width = lesser(s.width - left, s.strip_width);

    const int one_end = columns.first[left], other_end = columns.first[left + width - 1];
    source_left = lesser(one_end, other_end);
    source_elements = (greater(one_end, other_end) - source_left + columns.count) * s.channels;
    source = s.source + uint64_t(frame) * s.frame_bytes;

    const int pixel_stride = s.planar ? 1 : s.target_channels;
    plane_stride = int64_t(s.height) * s.width;
    row_stride = s.width * pixel_stride;
    target =
        frame * plane_stride * s.target_channels + int64_t(top) * row_stride + left * pixel_stride;
  }

  Taps rows, columns;
  int top, left, height, width;
  int source_left, source_elements;  // the pixel at which the tile's taps start, and their span
  uint64_t source;                   // the frame's address
  int64_t target, plane_stride;      // in elements
  int row_stride;
};

struct ImageShared {
  alignas(16) float elements[kBandRows * kStripElements];  // after the vertical pass
  // Kept here, so that one pass does not hold the other's part of it in registers.
  ImageTile tile;
};

// Calls work with a pointer to the tile's first element of the result.
template <class Work>
GODALI_HD void with_target(const godali_resample_image& s, const ImageTile& tile, Work work) {
  as_type<float, uint8_t, Half, BFloat16>(s.target_type, s.target,
                                          [&](auto* target) { work(target + tile.target); });
}

}  // namespace godali
