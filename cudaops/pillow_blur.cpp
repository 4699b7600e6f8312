// A separable blur that reflects at the borders and rounds once, as torchvision's does.
#include "elements.h"
#include "pillow_pixels.h"

namespace godali {
namespace {

// A piece of one row after the vertical pass.
struct Strip {
  float sums[3][kEditThreads + GODALI_BLUR_TAPS];
};

// The planner has checked that one reflection is enough.
GODALI_HD int reflect(int index, int extent) {
  return index < 0 ? -index : index < extent ? index : 2 * extent - 2 - index;
}

GODALI_HD void blur(const godali_edit& edit, uint32_t tile, Strip& strip) {
  const float *across = at<const float>(edit.table), *down = across + edit.taps;
  const int end = lesser<int>((tile + 1) * kEditRows, edit.height);
  for (int y = tile * kEditRows; y < end; y++) {
    for (int left = 0; left < edit.width; left += kEditThreads) {
      const int columns = lesser(kEditThreads, edit.width - left);
      each_index<kEditThreads>(columns + edit.taps - 1, [&](int i) {
        const int x = reflect(left + i - edit.taps / 2, edit.width);
        float r = 0, g = 0, b = 0;
        for (int k = 0; k < edit.vertical_taps; k++) {
          const Rgb c = pixel(edit.source, x, reflect(y + k - edit.vertical_taps / 2, edit.height));
          r += down[k] * c.r, g += down[k] * c.g, b += down[k] * c.b;
        }
        strip.sums[0][i] = r, strip.sums[1][i] = g, strip.sums[2][i] = b;
      });
      each_index<kEditThreads>(columns, [&](int i) {
        const Rgb color = each_channel([&](int channel) {
          float sum = 0;
          for (int k = 0; k < edit.taps; k++) sum += across[k] * strip.sums[channel][i + k];
          return int(round_to_even(clamp(sum, 0.f, 255.f)));
        });
        put(edit, left + i, y, color);
      });
    }
  }
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(pillow_blur, godali::blur, godali_edit, godali::Strip, godali::kEditThreads)
