// How the kernels of pillow.h read and write pixels.
#pragma once

#include "kernel.h"
#include "pillow.h"

namespace godali {

constexpr int kEditThreads = GODALI_EDIT_THREADS, kEditRows = GODALI_EDIT_ROWS;

struct Rgb {
  int r, g, b;
};

GODALI_HD const uint8_t* place(const godali_picture& picture, int x, int y) {
  return at<const uint8_t>(picture.origin + y * picture.row_step + int64_t(x) * picture.pixel_step);
}

GODALI_HD Rgb pixel(const godali_picture& picture, int x, int y) {
  const uint8_t* bytes = place(picture, x, y);
  return {bytes[0], bytes[1], bytes[2]};
}

GODALI_HD void put(const godali_edit& edit, int x, int y, Rgb color) {
  uint8_t* bytes = at<uint8_t>(edit.target) + (int64_t(y) * edit.width + x) * 3;
  bytes[0] = color.r, bytes[1] = color.g, bytes[2] = color.b;
}

// Makes a color of level(channel).
template <class Level>
GODALI_HD Rgb each_channel(Level level) {
  return {level(0), level(1), level(2)};
}

// Stores color(x, y) for each pixel of a tile. Coordinates count from the window's corner.
template <class Color>
GODALI_HD void paint(const godali_edit& edit, uint32_t tile, Color color) {
  const int end = lesser<int>((tile + 1) * kEditRows, edit.height);
  for (int y = tile * kEditRows; y < end; y++)
    each_index<kEditThreads>(edit.width, [&](int x) { put(edit, x, y, color(x, y)); });
}

}  // namespace godali
