// The descriptors of separable resampling.
#pragma once

#include "normalize.h"

enum {
  GODALI_TAPS_THREADS = 256,
  // A tile of resample_image is a band of rows and a strip of columns. After the vertical pass a
  // row of it holds at most GODALI_STRIP_ELEMENTS source elements.
  GODALI_BAND_ROWS = 8,
  GODALI_STRIP_COLUMNS = 256,
  GODALI_STRIP_ELEMENTS = 1024,
  GODALI_STRIP_CHANNELS = 4,
  GODALI_ITEM_SHIFT = 20,
};

// The taps of one axis: int32_t first[pitch], then float weight[count][pitch]. Entry i of the
// result is the sum over k, in rising order and by fmaf from 0, of weight[k][i] * source[first[i] +
// k]. All taps lie within the source. pitch is a multiple of GODALI_BAND_ROWS, and the entries
// beyond the result's repeat its last.
typedef struct {
  uint64_t address;
  int32_t count, pitch;
} godali_taps;

enum godali_sampling {
  GODALI_FILTERED,
  GODALI_NEAREST,
  GODALI_NEAREST_RUNNING,  // the position is a running sum of steps, as in DALI's rows and slices
};

// What resample_taps makes the taps from. Positions are those of the whole source and the whole
// result, so that a window of the result has the weights that it has in the whole.
typedef struct {
  godali_taps taps;
  uint64_t curve;  // the filter: `points` floats and two zeros
  int32_t points, sampling;
  int32_t support;     // taps of the filter, before those outside the source join the edge's
  float curve_step;    // points of the curve for one source pixel
  float origin, step;  // of the source position
  int32_t base;        // the source pixel from which positions count
  int32_t extent;      // of the whole source
  int32_t held;        // the index of the first source pixel in memory
  int32_t start, size, reversed;  // the window of the result
} godali_resample_taps;

// uint8 frames of (height, width, channels) in, and a result that is normalised and cast on the way
// out.
typedef struct {
  uint64_t source, target, channel_maps;
  godali_taps rows, columns;
  int32_t row_bytes, frame_bytes, channels;  // of the source
  int32_t height, width, target_channels, target_type;
  int32_t planar;  // channels first
  int32_t rounds;  // to uint8, before normalising
  int32_t strip_width, strips, bands;
  uint32_t item_reciprocal;  // of strip_width if planar, and else of target_channels
} godali_resample_image;

// One axis of (frames, depth, height, width, channels), for every type and scale.
typedef struct {
  uint64_t source, target;
  godali_taps taps;
  int64_t frame_stride, slice_stride, row_stride;  // of the source, in elements
  int32_t lines, depth, height, width, channels;   // of the result; lines counts all its rows
  int32_t axis;                                    // 0 for depth, 1 for height, 2 for width
  int32_t source_type, target_type;
} godali_resample_axis;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_resample_taps, godali_kernel_resample_image,
    godali_kernel_resample_axis;
#ifdef __cplusplus
}
#endif
