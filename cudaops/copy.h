// The descriptors of the strided copy.
#pragma once

#include "launch.h"

enum { GODALI_COPY_DIMS = 8, GODALI_COPY_CELL = 4, GODALI_COPY_TILE = 4096 };

// Strides are in bytes.
typedef struct {
  int64_t source_stride, target_stride;
  uint32_t extent, unused;
} godali_copy_dim;

// A box of cells, with its dimensions innermost first. A cell is up to GODALI_COPY_CELL units,
// such as a pixel's channels, and a unit is 1, 2, 4, 8 or 16 aligned bytes.
typedef struct {
  uint64_t source, target;
  uint32_t unit, cells, rank, unused;
  godali_copy_dim cell, dims[GODALI_COPY_DIMS];
} godali_copy;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_strided_copy;
#ifdef __cplusplus
}
#endif
