// The descriptor that Go fills in for the JPEG kernels. Addresses are in the kernels' memory.
#pragma once

#include <stdint.h>

enum {
  // Stuffing is removed from pieces of the file's scan, one for each thread block.
  JPEG_PIECE_BYTES = 4096,
  // What is left is cut into chunks, one for each thread, and a run of chunks for each block.
  JPEG_CHUNK_BYTES = 128,
  JPEG_RUN_CHUNKS = 256,
  JPEG_TABLES = 4,  // DC and AC for luma, then for chroma
  JPEG_TABLE_BYTES = 4480,
  JPEG_LOOKUP_BITS = 10,
  JPEG_LONG_CODES_FROM = 0xFC00,
  JPEG_IDCT_BLOCKS = 128,
  JPEG_COLOR_PIXELS = 4096,
};

enum { JPEG_RGB, JPEG_BGR, JPEG_GRAY, JPEG_YCBCR };

// The bits of an orientation: the region is mirrored, and then transposed.
enum { JPEG_MIRROR_X = 1, JPEG_MIRROR_Y = 2, JPEG_TRANSPOSE = 4 };

// What the kernels learn of an image. It starts as zeros. No kernel reads a field that it writes.
typedef struct {
  uint32_t trailing_bytes;  // of the file, from the marker that ends the scan
  uint32_t bad_markers;
  uint32_t bad_codes;
  uint32_t complete;  // the last block was reached
  uint32_t overflow;  // coefficients so large that implementations of the inverse DCT differ
} jpeg_findings;

typedef struct {
  uint32_t entry, wanted_entry;  // states of the decoder
  uint32_t blocks;               // that end in the run, and after stitching, that end before it
} jpeg_run;

typedef struct {
  uint64_t quantization;  // 64 values in zigzag order, as in the file
  uint64_t plane;         // the samples of the blocks that are needed
  uint64_t coefficients;  // of those blocks, if the host has decoded the scans, or 0
  int32_t wide_quantization, ac_table;
  int32_t h, v, first_slot;  // its blocks within an MCU
  int32_t width, height;     // in samples
  int32_t block_x, block_y, blocks_wide, blocks_high;
  int32_t first_tile;  // of the inverse DCT
} jpeg_component;

typedef struct {
  uint64_t scan;                  // from the first coded byte to the end of the file
  uint64_t huffman[JPEG_TABLES];  // as in the file, or 0
  uint64_t findings;
  uint64_t tables;
  uint64_t piece_counts;  // uint32_t for each piece
  uint64_t stream;        // the scan without stuffing and markers
  uint64_t limits;        // uint32_t for each restart interval: the bit at which it ends
  uint64_t chunks;        // uint32_t for each chunk
  uint64_t runs;          // jpeg_run for each run, and one more
  uint64_t starts;        // two uint32_t for each block that is needed
  uint64_t output;
  uint32_t scan_bytes;
  uint32_t intervals, interval_mcus;
  uint32_t mcus_wide, mcu_blocks, blocks;
  uint32_t needed_mcus;
  // The tables repeat every `period` blocks, of which the first `luma_blocks` use luma's.
  uint32_t period, luma_blocks;
  uint32_t
      has_rare_codes;  // some code is too long for the look-up, yet does not start with six ones
  int32_t components;  // that are needed
  int32_t format, orientation;
  int32_t x, y, width, height;  // the region to write
  jpeg_component component[3];
} jpeg_image;
