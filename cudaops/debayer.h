// The descriptor of demosaicing.
#pragma once

#include "launch.h"

enum { GODALI_DEBAYER_TILE = 2048 };
enum {
  GODALI_DEBAYER_BILINEAR,
  GODALI_DEBAYER_EDGE_AWARE,
  GODALI_DEBAYER_GRADIENTS,
  GODALI_DEBAYER_GRAY,
  GODALI_DEBAYER_CHROMA,
};

// One image, of even height and width.
typedef struct {
  uint64_t source, target;
  int32_t height, width;
  int32_t blue_row, blue_column;  // the parities of a blue sensor's coordinates
  int32_t method, wide;           // wide elements have 16 bits
} godali_mosaic;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_debayer;
#ifdef __cplusplus
}
#endif
