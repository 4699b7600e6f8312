// Resamples one axis as Pillow does: weights in fixed point, and a result that is rounded to bytes.
#include "pillow_pixels.h"

namespace godali {
namespace {

constexpr int kFractionBits = 22;
constexpr double kPi = 3.14159265358979323846;

GODALI_HD double sinc(double x) { return x == 0 ? 1 : sin(x * kPi) / (x * kPi); }

GODALI_HD double weight_at(int filter, double offset) {
  const double x = fabs(offset);
  switch (filter) {
    case GODALI_PILLOW_BOX:
      return offset > -0.5 && offset <= 0.5;
    case GODALI_PILLOW_BILINEAR:
      return x < 1 ? 1 - x : 0;
    case GODALI_PILLOW_HAMMING:
      return x == 0 ? 1 : x < 1 ? sinc(x) * (0.54f + 0.46f * cos(x * kPi)) : 0;
    case GODALI_PILLOW_BICUBIC:
      return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
  }
  return offset >= -3 && offset < 3 ? sinc(offset) * sinc(offset / 3) : 0;
}

GODALI_HD void make_taps(const godali_edit& edit, uint32_t, NoShared&) {
  const int places = edit.vertical ? edit.height : edit.width;
  const int start = edit.vertical ? edit.top : edit.left;
  const int extent = edit.vertical ? edit.source.height : edit.source.width;
  const double shrink = 1 / greater(edit.scale, 1.0);
  each_index<kEditThreads>(places, [&](int i) {
    const double center = (start + i + 0.5) * edit.scale;
    const int first = greater(int(center - edit.support + 0.5), 0);
    const int count = lesser(lesser(int(center + edit.support + 0.5), extent) - first, edit.taps);
    const auto weight = [&](int k) {
      return weight_at(edit.variant, (first + k - center + 0.5) * shrink);
    };
    double total = 0;
    for (int k = 0; k < count; k++) total += weight(k);
    int32_t* entry = at<int32_t>(edit.table) + i;
    entry[0] = first, entry[places] = count;
    for (int k = 0; k < count; k++) {
      const double share = total == 0 ? weight(k) : weight(k) / total;
      entry[int64_t(k + 2) * places] = int(share * (1 << kFractionBits) + (share < 0 ? -0.5 : 0.5));
    }
  });
}

GODALI_HD Rgb weigh(const uint8_t* bytes, int64_t step, const int32_t* entry, int places) {
  constexpr int kHalf = 1 << (kFractionBits - 1);
  int sums[3] = {kHalf, kHalf, kHalf};
  const int count = entry[places];
  const int32_t* weight = entry + 2 * places;
  for (int k = 0; k < count; k++, bytes += step, weight += places) {
    GODALI_UNROLL
    for (int channel = 0; channel < 3; channel++) sums[channel] += bytes[channel] * *weight;
  }
  return each_channel([&](int channel) { return clamp(sums[channel] >> kFractionBits, 0, 255); });
}

GODALI_HD void resample(const godali_edit& described, uint32_t tile, NoShared&) {
  // A copy, as a store of bytes could otherwise change any field.
  const godali_edit edit = described;
  const godali_picture& source = edit.source;
  const int32_t* table = at<const int32_t>(edit.table);
  if (edit.vertical) {
    paint(edit, tile, [&](int x, int y) {
      return weigh(place(source, edit.left + x, table[y]), source.row_step, table + y, edit.height);
    });
  } else {
    paint(edit, tile, [&](int x, int y) {
      return weigh(place(source, table[x], edit.top + y), source.pixel_step, table + x, edit.width);
    });
  }
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(pillow_taps, godali::make_taps, godali_edit, godali::NoShared, godali::kEditThreads)
GODALI_KERNEL(pillow_resample, godali::resample, godali_edit, godali::NoShared,
              godali::kEditThreads)
