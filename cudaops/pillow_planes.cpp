// Turns an image into a tensor's planes through a table of levels, and erases a rectangle.
#include "draws.h"
#include "pillow_pixels.h"

namespace godali {
namespace {

constexpr int kErased = 256, kEntries = 257;

template <class Element>
GODALI_HD void write_planes(const godali_planes planes, uint32_t tile) {
  const int width = planes.source.width, height = planes.source.height;
  const Element* table = at<const Element>(planes.table);
  const int end = lesser<int>((tile + 1) * kEditRows, height);
  for (int y = tile * kEditRows; y < end; y++) {
    const bool row_erased = y >= planes.top && y < planes.top + planes.height;
    each_index<kEditThreads>(width, [&](int x) {
      const bool erased = row_erased && x >= planes.left && x < planes.left + planes.width;
      const uint8_t* levels = place(planes.source, x, y);
      for (int channel = 0; channel < planes.channels; channel++) {
        const int64_t index = (int64_t(channel) * height + y) * width + x;
        Element element = table[channel * kEntries + (erased ? kErased : levels[channel])];
        if constexpr (sizeof(Element) == sizeof(float)) {
          if (erased && planes.noisy)
            element = bits_as<Element>(draw_normal(planes.noise_key, uint32_t(index)));
        }
        at<Element>(planes.target)[index] = element;
      }
    });
  }
}

GODALI_HD void planes_tile(const godali_planes& planes, uint32_t tile, NoShared&) {
  switch (planes.element_bytes) {
    case 1:
      return write_planes<uint8_t>(planes, tile);
    case 2:
      return write_planes<uint16_t>(planes, tile);
    case 4:
      return write_planes<uint32_t>(planes, tile);
  }
  write_planes<uint64_t>(planes, tile);
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(pillow_planes, godali::planes_tile, godali_planes, godali::NoShared,
              godali::kEditThreads)
