// The descriptor of the warp.
#pragma once

#include "border.h"
#include "launch.h"

enum { GODALI_WARP_TILE_WIDTH = 32, GODALI_WARP_TILE_HEIGHT = 32, GODALI_WARP_FILLS = 4 };

// How a target pixel finds its place in the source.
enum {
  GODALI_AFFINE,       // matrix: rows for x, y and z, each of weights for x, y and z and an offset
  GODALI_PERSPECTIVE,  // the same, with the divisor in the last row
  GODALI_MAPS,         // map_x and map_y at the pixel, plus matrix[0]
  GODALI_WAVES,        // the pixel plus map_x at its row and map_y at its column
  GODALI_SPHERE,
  GODALI_JITTER,  // the pixel plus whole random steps, of which there are matrix[0]
};

// Extents are (depth, height, width). Elements are bytes or floats, with interleaved channels.
typedef struct {
  uint64_t source, target, map_x, map_y, key;
  int32_t source_extent[3], target_extent[3], channels;
  float matrix[12], fill[GODALI_WARP_FILLS];
  // taps is the source pixels that count along an axis: 1, 2, 4 or 6.
  uint8_t source_type, target_type, mapping, taps, border, is_volume;
} godali_warp;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_warp, godali_kernel_warp_photo;
#ifdef __cplusplus
}
#endif
