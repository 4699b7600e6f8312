// The descriptors of the edits that follow Pillow's arithmetic. Images are RGB bytes.
#pragma once

#include "launch.h"

enum {
  GODALI_EDIT_THREADS = 256,
  GODALI_EDIT_ROWS = 8,  // in a tile
  GODALI_BLUR_TAPS = 255,
  GODALI_TONE_TABLE = 3 * 256,
};

enum godali_pillow_filter {
  GODALI_PILLOW_NEAREST,
  GODALI_PILLOW_BOX,
  GODALI_PILLOW_BILINEAR,
  GODALI_PILLOW_HAMMING,
  GODALI_PILLOW_BICUBIC,
  GODALI_PILLOW_LANCZOS,
  GODALI_PILLOW_FIXED_POINT,  // the nearest pixel, by a matrix of whole numbers with 16 fraction
                              // bits
};

enum godali_pillow_tone {
  GODALI_TONE_BRIGHTNESS,
  GODALI_TONE_SATURATION,
  GODALI_TONE_SHARPNESS,
  GODALI_TONE_HUE,
  GODALI_TONE_SOLARIZE,
  GODALI_TONE_POSTERIZE,
  // These go through a table that is made from the whole image.
  GODALI_TONE_CONTRAST,
  GODALI_TONE_AUTOCONTRAST,
  GODALI_TONE_EQUALIZE,
};

// Steps are negative in a mirrored image. Only the pixels that an edit needs may be in memory.
typedef struct {
  uint64_t origin;
  int64_t row_step;
  int32_t pixel_step, width, height;
} godali_picture;

// target gets a window of the result, dense. What table holds depends on the kernel:
//   resample  int32_t first[n], count[n] and weight[taps][n], for the window's n places on the axis
//   gather    int32_t column[width] and row[height] of the source, or -1 for the fill
//   tone      uint8_t level[3][256]
//   blur      float across[taps] and down[vertical_taps]
typedef struct {
  godali_picture source;
  uint64_t target, table;
  double matrix[6];
  double scale, support;  // of resampling, in source pixels
  int32_t left, top, width, height;
  int32_t variant, vertical, taps, vertical_taps;
  float amount;
  uint8_t fill[3];
} godali_edit;

// target gets planes of elements, which are table[channel][level] outside the erased rectangle.
typedef struct {
  godali_picture source;
  uint64_t target, table;
  uint64_t noise_key;
  int32_t channels, element_bytes;
  int32_t left, top, width, height;  // erased, with table[channel][256] or with float noise
  int32_t noisy;
} godali_planes;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_pillow_taps, godali_kernel_pillow_resample,
    godali_kernel_pillow_gather, godali_kernel_pillow_affine, godali_kernel_pillow_levels,
    godali_kernel_pillow_tone, godali_kernel_pillow_blur, godali_kernel_pillow_planes;
#ifdef __cplusplus
}
#endif
