// One scan of a progressive file.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A block's codes are shorter than this, so reading is checked once a block.
enum { SCAN_PADDING = 512 };

typedef struct {
  int h, v;        // its blocks in an MCU of this scan
  int wide, high;  // its blocks, without those that only pad MCUs
  // The blocks that are kept, and the address of their 64 int16_t each, in zigzag order.
  int x, y, kept_wide, kept_high;
  uintptr_t kept;
  size_t nonzero;  // where its masks start in the workspace
  size_t huffman;  // where its table starts in the file
} scan_component;

typedef struct {
  int components;
  scan_component component[3];
  int first, last, refines, shift;
  int mcus_wide, mcus_high, restart_interval;
} scan_request;

// Decodes the data at `start`, and returns where it ends, or 0 if anything is amiss. `bits` has
// room for the file and SCAN_PADDING. It needs BMI2.
size_t decode_scan(const uint8_t* file, size_t size, size_t start, const scan_request* scan,
                   uint64_t* workspace, uint8_t* bits);
