// Decodes the blocks that a region needs, one for each thread, into planes of samples.
//
// The transform is Loeffler, Ligtenberg and Moschytz's, with the 13-bit constants and the roundings
// that make libjpeg's "islow" method, so the samples are the same.
#pragma once

#include "jpeg_index.h"

namespace godali::jpeg {

constexpr int kIdctThreads = JPEG_IDCT_BLOCKS;

struct IdctShared {
  Lookup lookup;
  Quad rows[8][kIdctThreads];
  // For each zigzag position: the byte offset within a thread's rows, and above it the quantiser.
  uint32_t steps[64];
};

GODALI_HD uint32_t zigzag_position(int row, int column) {
  const int diagonal = row + column, along = diagonal % 2 ? row : column;
  if (diagonal < 8) return diagonal * (diagonal + 1) / 2 + along;
  return 64 - (15 - diagonal) * (16 - diagonal) / 2 + along - (diagonal - 7);
}

// One dimension, over v[0], v[Stride], ... Unsigned, so that damaged data wraps as it does in
// libjpeg.
template <int Stride, int Shift>
GODALI_HD void transform(int32_t* v, uint32_t bias) {
  const uint32_t x0 = v[0], x1 = v[Stride], x2 = v[2 * Stride], x3 = v[3 * Stride];
  const uint32_t x4 = v[4 * Stride], x5 = v[5 * Stride], x6 = v[6 * Stride], x7 = v[7 * Stride];
  const uint32_t rounding = (bias << Shift) + (1u << (Shift - 1));
  const uint32_t sum = ((x0 + x4) << 13) + rounding, difference = ((x0 - x4) << 13) + rounding;
  const uint32_t outer = x2 * 10703 + x6 * 4433, inner = x2 * 4433 - x6 * 10704;
  const uint32_t even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};

  const uint32_t a = x7 + x3, b = x5 + x1;
  const uint32_t rotated_a = b * 9633 - a * 6436, rotated_b = a * 9633 + b * 6437;
  const uint32_t odd[4] = {x1 * 4926 - x7 * 7373 + rotated_b, x3 * 4177 - x5 * 20995 + rotated_a,
                           rotated_b - x5 * 4176 - x3 * 20995, rotated_a - x7 * 4927 - x1 * 7373};
  GODALI_UNROLL
  for (int i = 0; i < 4; i++) {
    v[i * Stride] = int32_t(even[i] + odd[i]) >> Shift;
    v[(7 - i) * Stride] = int32_t(even[i] - odd[i]) >> Shift;
  }
}

GODALI_HD uint32_t pack_samples(const int32_t* v) {
#if defined(__CUDA_ARCH__)
  uint32_t high, all;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(high) : "r"(v[3]), "r"(v[2]));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(all) : "r"(v[1]), "r"(v[0]), "r"(high));
  return all;
#else
  uint32_t all = 0;
  for (int i = 0; i < 4; i++) all |= uint32_t(clamp(v[i], 0, 255)) << 8 * i;
  return all;
#endif
}

// libjpeg-turbo keeps coefficients, and the first pass's results, in 16 bits. Within these bounds,
// far above any picture's, none of its sums wraps.
constexpr uint32_t kCoefficientBound = 1 << 13, kFirstPassBound = 1 << 14;

// This and the two below return a number that reaches twice the bound if a coefficient is beyond
// it.
GODALI_HD uint32_t store_coefficient(IdctShared& shared, int thread, uint32_t zigzag, int value) {
  const uint32_t step = shared.steps[zigzag], coefficient = uint32_t(value) * (step >> 16);
  *reinterpret_cast<int16_t*>(reinterpret_cast<char*>(shared.rows) + thread * sizeof(Quad) +
                              (step & 0xFFFF)) = int16_t(coefficient);
  return coefficient + kCoefficientBound;
}

template <bool RareCodes>
GODALI_HD uint32_t decode_block(const jpeg_image& image, const jpeg_component& component,
                                int block_x, int block_y, IdctShared& shared, int thread) {
  // Sampling factors are 1 or 2.
  const int wide = component.h - 1, high = component.v - 1;
  const uint32_t mcu = (block_y >> high) * image.mcus_wide + (block_x >> wide);
  const uint32_t block =
      mcu * image.mcu_blocks + component.first_slot + ((block_y & high) << wide) + (block_x & wide);
  const BlockStart* starts = at<const BlockStart>(image.starts);
  BlockStart start = starts[block];
  if (mcu >= image.interval_mcus) {
    const uint32_t previous = mcu - mcu % image.interval_mcus - 1;
    start.dc -=
        starts[previous * image.mcu_blocks + component.first_slot + component.h * component.v - 1]
            .dc;
  }

  GODALI_UNROLL
  for (int row = 0; row < 8; row++) shared.rows[row][thread] = Quad{};
  uint32_t excess = store_coefficient(shared, thread, 0, int16_t(start.dc));

  uint32_t position = start.ac_bit, zigzag = 0;
  const uint32_t* word = at<const uint32_t>(image.stream) + position / 32;
  uint32_t upper = swap_bytes(word[0]), lower = swap_bytes(word[1]), ahead = word[2];
  do {
    const uint32_t window = funnel_left(upper, lower, position);
    uint32_t symbol = shared.lookup.symbol[lookup_index(window)];
    if (RareCodes && !symbol) symbol = rare_symbol(image.tables, component.ac_table, window);
    const uint32_t next = position + length_of(symbol);
    if ((next ^ position) & 32) upper = lower, lower = swap_bytes(ahead), ahead = (++word)[2];
    position = next;
    // The end of a block stores its value, zero, in the last place.
    zigzag = lesser(zigzag + advance_of(symbol), 63u);
    excess |= store_coefficient(shared, thread, zigzag, value_of(symbol, bits_of(symbol, window)));
  } while (zigzag < 63);
  return excess;
}

GODALI_HD uint32_t load_block(const Quad* coefficients, IdctShared& shared, int thread) {
  uint32_t excess = 0;
  GODALI_ROLLED
  for (int eighth = 0; eighth < 8; eighth++) {
    const Quad quad = coefficients[eighth];
    GODALI_UNROLL
    for (int i = 0; i < 8; i++) {
      const int value = int16_t(quad.word[i / 2] >> i % 2 * 16);
      excess |= store_coefficient(shared, thread, 8 * eighth + i, value);
    }
  }
  return excess;
}

GODALI_HD void reconstruct_blocks(const jpeg_image& image, uint32_t tile, IdctShared& shared) {
  if (!indexed(image)) return;
  int which = 0;
  while (which + 1 < image.components && int(tile) >= image.component[which + 1].first_tile)
    which++;
  const jpeg_component& component = image.component[which];
  const Quad* decoded = at<const Quad>(component.coefficients);
  load_lookups<kIdctThreads>(image, component.ac_table, decoded ? 0 : 1, &shared.lookup);
  each_index<kIdctThreads>(64, [&](int i) {
    const uint32_t zigzag = zigzag_position(i / 8, i % 8);
    const uint8_t* table = at<const uint8_t>(component.quantization);
    const uint32_t quantizer = component.wide_quantization
                                   ? table[2 * zigzag] << 8 | table[2 * zigzag + 1]
                                   : table[zigzag];
    shared.steps[zigzag] = (i / 8 * sizeof shared.rows[0] + i % 8 * sizeof(int16_t)) | quantizer
                                                                                           << 16;
  });

  const int first = (tile - component.first_tile) * kIdctThreads;
  const int count = lesser(component.blocks_wide * component.blocks_high - first, kIdctThreads);
  each_thread<kIdctThreads>([&](int thread) {
    if (thread >= count) return;
    const uint32_t index = first + thread, y = index / component.blocks_wide,
                   x = index % component.blocks_wide;
    const int block_x = component.block_x + x, block_y = component.block_y + y;
    const uint32_t excess =
        decoded ? load_block(decoded + size_t(index) * 8, shared, thread)
        : image.has_rare_codes
            ? decode_block<true>(image, component, block_x, block_y, shared, thread)
            : decode_block<false>(image, component, block_x, block_y, shared, thread);
    int32_t v[64];
    GODALI_UNROLL
    for (int row = 0; row < 8; row++) {
      const Quad quad = shared.rows[row][thread];
      GODALI_UNROLL
      for (int i = 0; i < 8; i++) v[8 * row + i] = int16_t(quad.word[i / 2] >> i % 2 * 16);
    }
    GODALI_UNROLL
    for (int column = 0; column < 8; column++) transform<8, 11>(v + column, 0);
    uint32_t spread = 0;
    GODALI_UNROLL
    for (int i = 0; i < 64; i++) spread |= v[i] + kFirstPassBound;
    if (excess >= 2 * kCoefficientBound || spread >= 2 * kFirstPassBound) {
      at<jpeg_findings>(image.findings)->overflow = 1;
    }

    uint64_t* samples = at<uint64_t>(component.plane) + size_t(y) * 8 * component.blocks_wide + x;
    GODALI_UNROLL
    for (int row = 0; row < 8; row++) {
      transform<1, 18>(v + 8 * row, 128);
      samples[row * component.blocks_wide] =
          pack_samples(v + 8 * row) | uint64_t(pack_samples(v + 8 * row + 4)) << 32;
    }
  });
}

}  // namespace godali::jpeg
