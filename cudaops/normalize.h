// The descriptors of the strided copy that pads, normalises and casts.
#pragma once

#include "launch.h"

// A channel's elements become (element - mean) * scale, and fill where there is no element.
typedef struct {
  float mean, scale, fill;
} godali_channel;

// A dimension of the result. Indexes from low up to high have a source; the others are padding.
typedef struct {
  int64_t stride;  // of the source, in elements
  int32_t extent, low, high;
} godali_normalize_dim;

enum { GODALI_NORMALIZE_OUTER_DIMS = 4 };

// The result is dense, with the dimensions outer..., pixels, interleaved.
typedef struct {
  uint64_t source, target, channels;
  int64_t origin;  // the source element of index 0 in all dimensions, were that no padding
  godali_normalize_dim outer[GODALI_NORMALIZE_OUTER_DIMS], pixels, interleaved;
  int32_t channel_dim;  // within outer, or -1 if the channels are interleaved
  int32_t lines, source_type, target_type;
} godali_normalize;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_normalize;
#ifdef __cplusplus
}
#endif
