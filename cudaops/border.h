// What lies beyond the edge of a sample, for warps and filters.
#pragma once

enum { GODALI_CONSTANT, GODALI_CLAMP, GODALI_REFLECT_101, GODALI_REFLECT_1001, GODALI_WRAP };

#ifdef __cplusplus
#include "kernel.h"

namespace godali {

// The index within [0, extent) that stands in for the given one, or -1 for the constant.
// The extent must be from 1 to 2^30 unless the border is constant.
GODALI_HD int within(int index, int extent, int border) {
  if (uint32_t(index) < uint32_t(extent)) return index;
  if (border == GODALI_CONSTANT) return -1;
  if (border == GODALI_CLAMP || extent == 1) return index < 0 ? 0 : extent - 1;
  const int repeated = border == GODALI_REFLECT_1001;
  const int period = border == GODALI_WRAP ? extent : 2 * (extent - 1 + repeated);
  if (index < -period || index >= period) index %= period;
  if (index < 0) index += period;
  return index < extent ? index : period - repeated - index;
}

}  // namespace godali
#endif
