// Makes a region's pixels from the planes, with libjpeg's "fancy" upsampling and its colour
// rounding.
#pragma once

#include "jpeg_idct.h"

namespace godali::jpeg {

constexpr int kColorThreads = 256;

struct Plane {
  const uint8_t* origin;  // where sample (0, 0) would be
  int stride, last_x, last_y;

  GODALI_HD explicit Plane(const jpeg_component& component)
      : origin(at<const uint8_t>(component.plane) -
               (int64_t(component.block_y) * 8 * component.blocks_wide + component.block_x) * 8),
        stride(component.blocks_wide * 8),
        last_x(component.width - 1),
        last_y(component.height - 1) {}

  GODALI_HD int sample(int x, int y) const { return origin[uint32_t(y * stride + x)]; }

  // The value at a pixel, of a plane with half the width, half the height, both or neither.
  template <bool HalfWide, bool HalfHigh>
  GODALI_HD int at_pixel(int pixel_x, int pixel_y) const {
    const int x = pixel_x >> HalfWide, y = pixel_y >> HalfHigh, near = sample(x, y);
    // libjpeg repeats the samples of a plane that is too narrow to filter.
    if (HalfWide ? last_x < 2 : !HalfHigh) return near;
    const int right = pixel_x & 1, below = pixel_y & 1;
    const int other_x = clamp(x + 2 * right - 1, 0, last_x),
              other_y = clamp(y + 2 * below - 1, 0, last_y);
    if (!HalfHigh) return (3 * near + sample(other_x, y) + 1 + right) >> 2;
    const int column = 3 * near + sample(x, other_y);
    if (!HalfWide) return (column + 1 + below) >> 2;
    return (3 * column + 3 * sample(other_x, y) + sample(other_x, other_y) + 8 - right) >> 4;
  }
};

// ITU-R BT.601 with its limited range, which is what DALI means by YCbCr.
GODALI_HD void rgb_to_ycbcr(int32_t* pixel) {
  const int r = clamp(pixel[0], 0, 255), g = clamp(pixel[1], 0, 255), b = clamp(pixel[2], 0, 255);
  pixel[0] = 16 + ((16829 * r + 33039 * g + 6416 * b + 32768) >> 16);
  pixel[1] = 128 + ((-9714 * r - 19070 * g + 28784 * b + 32768) >> 16);
  pixel[2] = 128 + ((28784 * r - 24103 * g - 4681 * b + 32768) >> 16);
}

// Writes a tile of a region that is mirrored or transposed, one pixel at a time.
template <int Channels, class Pixel>
GODALI_HD void write_turned_pixels(const jpeg_image& image, uint32_t tile, Pixel pixel) {
  const bool transposed = image.orientation & JPEG_TRANSPOSE;
  const int width = transposed ? image.height : image.width, first = int(tile) * JPEG_COLOR_PIXELS;
  const int count = lesser<int>(image.width * image.height - first, JPEG_COLOR_PIXELS);
  each_index<kColorThreads>(count, [&](int index) {
    const int row = uint32_t(first + index) / uint32_t(width), column = first + index - row * width;
    const int x = transposed ? row : column, y = transposed ? column : row;
    int32_t values[3];
    pixel(image.x + (image.orientation & JPEG_MIRROR_X ? image.width - 1 - x : x),
          image.y + (image.orientation & JPEG_MIRROR_Y ? image.height - 1 - y : y), values);
    if (Channels == 3 && image.format == JPEG_YCBCR) rgb_to_ycbcr(values);
    uint8_t* to = at<uint8_t>(image.output) + int64_t(first + index) * Channels;
    GODALI_UNROLL
    for (int i = 0; i < Channels; i++) to[i] = uint8_t(clamp(values[i], 0, 255));
  });
}

// Writes a tile of the region. Each thread takes four pixels that fill whole, aligned words.
template <int Channels, class Pixel>
GODALI_HD void write_pixels(const jpeg_image& image, uint32_t tile, Pixel pixel) {
  if (image.orientation) return write_turned_pixels<Channels>(image, tile, pixel);
  const int width = image.width, count = width * image.height, left = image.x, top = image.y;
  const int lead = (Channels == 3 ? -image.output : image.output) & 3;
  const int first = int(tile) * JPEG_COLOR_PIXELS - lead;
  const bool ycbcr = image.format == JPEG_YCBCR;
  uint8_t* output = at<uint8_t>(image.output);
  each_index<kColorThreads>(lesser<int>(count - first + 3, JPEG_COLOR_PIXELS) / 4, [&](int group) {
    const int start = first + 4 * group;
    int y = uint32_t(greater(start, 0)) / uint32_t(width), x = greater(start, 0) - y * width;
    int32_t values[4 * Channels];
    GODALI_UNROLL
    for (int i = 0; i < 4; i++) {
      pixel(left + x, top + y, values + i * Channels);
      if (uint32_t(start + i) < uint32_t(count - 1) && ++x == width) x = 0, y++;
    }
    if (Channels == 3 && ycbcr) {
      GODALI_UNROLL
      for (int i = 0; i < 4; i++) rgb_to_ycbcr(values + i * Channels);
    }
    uint8_t* to = output + int64_t(start) * Channels;
    if (start >= 0 && start + 4 <= count) {
      GODALI_UNROLL
      for (int i = 0; i < Channels; i++)
        reinterpret_cast<uint32_t*>(to)[i] = pack_samples(values + 4 * i);
      return;
    }
    GODALI_UNROLL
    for (int i = 0; i < 4 * Channels; i++) {
      if (uint32_t(start + i / Channels) < uint32_t(count))
        to[i] = uint8_t(clamp(values[i], 0, 255));
    }
  });
}

template <bool HalfWide, bool HalfHigh>
GODALI_HD void write_color(const jpeg_image& image, uint32_t tile) {
  const Plane luma(image.component[0]), blue(image.component[1]), red(image.component[2]);
  const bool bgr = image.format == JPEG_BGR;
  write_pixels<3>(image, tile, [&](int x, int y, int32_t* pixel) {
    const int base = (luma.sample(x, y) << 16) + 32768;
    const int cb = blue.at_pixel<HalfWide, HalfHigh>(x, y) - 128,
              cr = red.at_pixel<HalfWide, HalfHigh>(x, y) - 128;
    const int r = (base + 91881 * cr) >> 16, b = (base + 116130 * cb) >> 16;
    pixel[0] = bgr ? b : r;
    pixel[1] = (base - 22554 * cb - 46802 * cr) >> 16;
    pixel[2] = bgr ? r : b;
  });
}

GODALI_HD void write_region(const jpeg_image& image, uint32_t tile, NoShared&) {
  if (!indexed(image)) return;
  const Plane luma(image.component[0]);
  if (image.format == JPEG_GRAY) {
    return write_pixels<1>(image, tile,
                           [&](int x, int y, int32_t* pixel) { pixel[0] = luma.sample(x, y); });
  }
  if (image.components == 1) {
    return write_pixels<3>(image, tile, [&](int x, int y, int32_t* pixel) {
      pixel[0] = pixel[1] = pixel[2] = luma.sample(x, y);
    });
  }
  const bool half_high = image.component[1].v < image.component[0].v;
  if (image.component[1].h < image.component[0].h) {
    return half_high ? write_color<true, true>(image, tile) : write_color<true, false>(image, tile);
  }
  return half_high ? write_color<false, true>(image, tile) : write_color<false, false>(image, tile);
}

}  // namespace godali::jpeg
