// Counts the levels in regions of images, and makes the tables that spread them evenly.
#include "histogram.h"

#include "border.h"
#include "cooperate.h"
#include "elements.h"

namespace godali {
namespace {

constexpr int kLevels = GODALI_LEVELS, kTile = GODALI_HISTOGRAM_TILE;

struct Counts {
  uint32_t of[kLevels];
};

GODALI_HD void count_tile(const godali_histogram& h, uint32_t tile, Counts& counts) {
  const uint8_t* source = at<const uint8_t>(h.source);
  const uint32_t first = tile * kTile, step = h.step, width = h.width;
  const int pixels = lesser<uint32_t>(kTile, width * h.height - first);
  each_thread<kLevels>([&](int level) { counts.of[level] = 0; });
  if (width == h.image_width && h.height == h.image_height && h.left == 0 && h.top == 0) {
    each_index<kLevels>(pixels,
                        [&](int i) { block_add(&counts.of[source[(first + i) * step]], 1); });
  } else {
    each_index<kLevels>(pixels, [&](int i) {
      const int x = within(h.left + (first + i) % width, h.image_width, GODALI_REFLECT_101);
      const int y = within(h.top + (first + i) / width, h.image_height, GODALI_REFLECT_101);
      block_add(&counts.of[source[(y * h.image_width + x) * step]], 1);
    });
  }
  each_thread<kLevels>(
      [&](int level) { at<uint32_t>(h.counts)[tile * kLevels + level] = counts.of[level]; });
}

struct Equalizing {
  Counts counts;
  Scan<kLevels> scan;
  uint32_t excess, lowest_count;
};

GODALI_HD void equalize_tile(const godali_histogram& h, uint32_t, Equalizing& shared) {
  const uint32_t pixels = h.width * h.height, tiles = (pixels + kTile - 1) / kTile, limit = h.limit;
  uint32_t* counts = shared.counts.of;
  each_thread<kLevels>([&](int level) {
    uint32_t count = 0;
    for (uint32_t tile = 0; tile < tiles; tile++)
      count += at<const uint32_t>(h.counts)[tile * kLevels + level];
    counts[level] = count;
    if (level == 0) shared.excess = shared.lowest_count = 0;
  });
  if (limit) {
    each_thread<kLevels>([&](int level) {
      if (counts[level] > limit) block_add(&shared.excess, counts[level] - limit);
    });
    // All levels share the excess, and evenly spaced ones take the remainder.
    each_thread<kLevels>([&](uint32_t level) {
      const uint32_t rest = shared.excess % kLevels, spacing = kLevels / greater(rest, 1u);
      counts[level] = lesser(counts[level], limit) + shared.excess / kLevels +
                      (level % spacing == 0 && level / spacing < rest);
    });
  }
  scan_threads(shared.scan, [&](int level) { return counts[level]; });
  each_thread<kLevels>([&](int level) {
    if (!limit && counts[level] && !shared.scan.before[level]) shared.lowest_count = counts[level];
  });
  each_thread<kLevels>([&](int level) {
    const uint32_t lowest = shared.lowest_count,
                   reached = greater(shared.scan.before[level] + counts[level], lowest);
    const float spread =
        lowest == pixels ? level : float(reached - lowest) * (255 / float(pixels - lowest));
    at<uint8_t>(h.table)[level] = int(round_to_even(spread));
  });
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(count_levels, godali::count_tile, godali_histogram, godali::Counts, godali::kLevels)
GODALI_KERNEL(equalize_levels, godali::equalize_tile, godali_histogram, godali::Equalizing,
              godali::kLevels)
