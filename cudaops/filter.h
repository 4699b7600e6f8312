// The descriptor of convolutions and rank filters.
#pragma once

#include "border.h"
#include "launch.h"

// A tile is this many elements of the target, whose rows count as padded to a multiple of the run.
enum { GODALI_FILTER_TILE = 4096, GODALI_FILTER_RUN = 64 };

// What becomes of the values in a window.
enum { GODALI_WEIGHTED_SUM, GODALI_LEAST, GODALI_GREATEST, GODALI_MEDIAN };

// Extents are (depth, height, width). Elements are bytes or floats, with interleaved channels.
// A weighted sum starts from the floats at addend, if that is not 0.
typedef struct {
  uint64_t source, target, weights, addend;
  int32_t source_extent[3], target_extent[3], window[3], anchor[3], channels;
  float fill;
  uint8_t source_type, target_type, statistic, border;
} godali_filter;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_convolve, godali_kernel_rank_filter;
#ifdef __cplusplus
}
#endif
