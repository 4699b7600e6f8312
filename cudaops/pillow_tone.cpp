// Changes colours as Pillow's ImageEnhance and ImageOps do, with their roundings.
#include "cooperate.h"
#include "pillow_pixels.h"

namespace godali {
namespace {

GODALI_HD int luma(Rgb c) { return (c.r * 19595 + c.g * 38470 + c.b * 7471 + 0x8000) >> 16; }

GODALI_HD int blend(int plain, int level, float amount) {
  return int(clamp(float(plain) + amount * float(level - plain), 0.f, 255.f));
}

GODALI_HD Rgb blend(Rgb plain, Rgb c, float amount) {
  return {blend(plain.r, c.r, amount), blend(plain.g, c.g, amount), blend(plain.b, c.b, amount)};
}

// The image's outermost pixels stay as they are.
GODALI_HD Rgb smoothed(const godali_picture& source, int x, int y) {
  if (x == 0 || y == 0 || x == source.width - 1 || y == source.height - 1)
    return pixel(source, x, y);
  return each_channel([&](int channel) {
    int sum = 4 * place(source, x, y)[channel];
    for (int row = y - 1; row <= y + 1; row++)
      for (int column = x - 1; column <= x + 1; column++)
        sum += place(source, column, row)[channel];
    return (2 * sum + 13) / 26;
  });
}

// Hue and saturation pass through bytes, and the mix of float and double decides their last bit.
GODALI_HD Rgb turn_hue(Rgb c, int turn) {
  const int top = greater(c.r, greater(c.g, c.b)), bottom = lesser(c.r, lesser(c.g, c.b));
  if (top == bottom) return c;
  const float range = top - bottom;
  const float r = (top - c.r) / range, g = (top - c.g) / range, b = (top - c.b) / range;
  const float sixths = c.r == top ? b - g : float(c.g == top ? 2.0 + r - b : 4.0 + g - r);
  const double turns = sixths / 6.0 + 1.0;
  const int hue = (int(float(turns - floor(turns)) * 255.0) + turn) & 255;
  const float saturation = int(range / float(top) * 255.0) / 255.0;

  const double position = hue * 6.0 / 255.0;
  const int sector = int(position);
  const float within = position - sector;
  const int least = int(top * (1.0 - saturation) + 0.5);
  const int falling = int(top * (1.0 - saturation * within) + 0.5);
  const int rising = int(top * (1.0 - saturation * (1.0 - within)) + 0.5);
  switch (sector) {
    case 1:
      return {falling, top, least};
    case 2:
      return {least, top, rising};
    case 3:
      return {least, falling, top};
    case 4:
      return {rising, least, top};
    case 5:
      return {top, least, falling};
  }
  return {top, rising, least};
}

GODALI_HD Rgb toned(const godali_edit& edit, int x, int y) {
  const uint8_t* levels = place(edit.source, x, y);
  const Rgb color = pixel(edit.source, x, y);
  switch (edit.variant) {
    case GODALI_TONE_BRIGHTNESS:
      return blend(Rgb{0, 0, 0}, color, edit.amount);
    case GODALI_TONE_SATURATION:
      return blend(Rgb{luma(color), luma(color), luma(color)}, color, edit.amount);
    case GODALI_TONE_SHARPNESS:
      return blend(smoothed(edit.source, x, y), color, edit.amount);
    case GODALI_TONE_HUE:
      return turn_hue(color, int(edit.amount));
    case GODALI_TONE_SOLARIZE:
      return each_channel(
          [&](int c) { return levels[c] < edit.amount ? levels[c] : 255 - levels[c]; });
    case GODALI_TONE_POSTERIZE:
      return each_channel([&](int c) { return levels[c] & (0xff00 >> int(edit.amount)); });
  }
  return each_channel(
      [&](int c) { return int(at<const uint8_t>(edit.table)[c * 256 + levels[c]]); });
}

GODALI_HD void tone(const godali_edit& edit, uint32_t tile, NoShared&) {
  paint(edit, tile, [&](int x, int y) { return toned(edit, x, y); });
}

struct Census {
  uint32_t counts[3][256];
};

// What a level becomes, given how many pixels have each level.
GODALI_HD int new_level(const godali_edit& edit, const uint32_t* counts, int level) {
  const int64_t pixels = int64_t(edit.width) * edit.height;
  int64_t sum = 0, darker = 0;
  int lowest = 255, highest = 0;
  for (int other = 0; other < 256; other++) {
    sum += int64_t(counts[other]) * other;
    if (other < level) darker += counts[other];
    if (counts[other]) lowest = lesser(lowest, other), highest = other;
  }
  if (edit.variant == GODALI_TONE_CONTRAST)
    return blend(int((2 * sum + pixels) / (2 * pixels)), level, edit.amount);
  if (highest <= lowest) return level;
  if (edit.variant == GODALI_TONE_AUTOCONTRAST) {
    const double scale = 255.0 / (highest - lowest);
    return clamp(int(level * scale - lowest * scale), 0, 255);
  }
  const int64_t step = (pixels - counts[highest]) / 255;
  return step == 0 ? level : int(lesser<int64_t>((step / 2 + darker) / step, 255));
}

GODALI_HD void make_levels(const godali_edit& edit, uint32_t, Census& census) {
  const bool grey = edit.variant == GODALI_TONE_CONTRAST;
  each_index<kEditThreads>(GODALI_TONE_TABLE, [&](int i) { census.counts[i >> 8][i & 255] = 0; });
  each_index<kEditThreads>(edit.width * edit.height, [&](int i) {
    const Rgb color = pixel(edit.source, i % edit.width, i / edit.width);
    block_add(&census.counts[0][grey ? luma(color) : color.r], 1);
    if (grey) return;
    block_add(&census.counts[1][color.g], 1);
    block_add(&census.counts[2][color.b], 1);
  });
  each_index<kEditThreads>(GODALI_TONE_TABLE, [&](int i) {
    at<uint8_t>(edit.table)[i] = new_level(edit, census.counts[grey ? 0 : i >> 8], i & 255);
  });
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(pillow_levels, godali::make_levels, godali_edit, godali::Census, godali::kEditThreads)
GODALI_KERNEL(pillow_tone, godali::tone, godali_edit, godali::NoShared, godali::kEditThreads)
