// The descriptor of histogram equalisation.
#pragma once

#include "launch.h"

enum { GODALI_LEVELS = 256, GODALI_HISTOGRAM_TILE = 16384 };

// The region has width * height bytes, from (left, top), in an image whose pixels are step bytes
// apart. Beyond the image it reflects. Each tile counts into its own LEVELS words of counts, and
// the table gets LEVELS bytes.
typedef struct {
  uint64_t source, counts, table;
  uint32_t image_width, image_height, step, left, top, width, height;
  // With a limit, no level counts more than that, and the least level is not moved to 0.
  uint32_t limit;
} godali_histogram;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_count_levels, godali_kernel_equalize_levels;
#ifdef __cplusplus
}
#endif
