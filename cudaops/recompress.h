// The descriptor of a round trip through JPEG.
#pragma once

#include "jpeg_image.h"
#include "launch.h"

enum { GODALI_RECOMPRESS_BLOCKS = 32 };

typedef struct {
  uint64_t source;
  jpeg_image image;      // only its size, its output and its components' planes
  uint8_t steps[2][64];  // of luma's and of chroma's quantisers, row by row
} godali_recompression;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_recompress_blocks, godali_kernel_recompress_color;
#ifdef __cplusplus
}
#endif
