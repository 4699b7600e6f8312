// The descriptor of one pass of a reduction.
#pragma once

#include "launch.h"

// A block has this many lanes, and each takes at most this many steps.
enum { GODALI_REDUCE_LANES = 256, GODALI_REDUCE_STEPS = 64 };

enum { GODALI_SUM, GODALI_SUM_OF_SQUARES, GODALI_MINIMUM, GODALI_MAXIMUM };

// The source has the shape (outer, length, inner), and the target (outer, segments, inner), in
// 64-bit totals. A tile computes one segment for width of the outer * inner results, and deals
// the segment's elements to LANES / width lanes for each.
typedef struct {
  uint64_t source, target;
  uint32_t results, length, inner, segments, width;
  uint8_t source_type, reduction;
} godali_reduce;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_reduce;
#ifdef __cplusplus
}
#endif
