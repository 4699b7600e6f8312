// The host's form of resample_image. It does the same operations on each element in the same order,
// but holds the band transposed, a row in each lane, so that neither pass gathers.
#pragma once

#include <immintrin.h>

#include "resample_image.h"

#define GODALI_AVX2 __attribute__((target("avx2,fma,f16c,bmi2"))) inline

namespace godali::avx2 {

constexpr int kLanes = 8;
static_assert(kLanes == kBandRows);

GODALI_AVX2 void transpose(__m256 (&v)[kLanes]) {
  __m256 pairs[kLanes], quads[kLanes];
  GODALI_UNROLL
  for (int i = 0; i < kLanes; i += 2) {
    pairs[i] = _mm256_unpacklo_ps(v[i], v[i + 1]);
    pairs[i + 1] = _mm256_unpackhi_ps(v[i], v[i + 1]);
  }
  GODALI_UNROLL
  for (int i = 0; i < kLanes; i += 2) {
    const int from = i / 4 * 4 + i / 2 % 2;
    quads[i] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0x44);
    quads[i + 1] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0xee);
  }
  GODALI_UNROLL
  for (int i = 0; i < 4; i++) {
    v[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
    v[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
  }
}

GODALI_AVX2 __m256 saturate_to_byte(__m256 values) {
  return _mm256_min_ps(_mm256_max_ps(values, _mm256_setzero_ps()), _mm256_set1_ps(255));
}

GODALI_AVX2 __m128i narrow(__m256i values) {
  return _mm_packus_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
}

// These round as store does. No value here is NaN.
GODALI_AVX2 void store_lanes(float* to, __m256 values) { _mm256_storeu_ps(to, values); }

GODALI_AVX2 void store_lanes(Half* to, __m256 values) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                   _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

GODALI_AVX2 void store_lanes(BFloat16* to, __m256 values) {
  const __m256i bits = _mm256_castps_si256(values);
  const __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
  const __m256i rounded = _mm256_add_epi32(_mm256_add_epi32(bits, odd), _mm256_set1_epi32(0x7fff));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), narrow(_mm256_srli_epi32(rounded, 16)));
}

GODALI_AVX2 void store_lanes(uint8_t* to, __m256 values) {
  values = _mm256_add_ps(saturate_to_byte(values), _mm256_set1_ps(kAlmostHalf));
  const __m128i words = narrow(_mm256_cvttps_epi32(values));
  _mm_storel_epi64(reinterpret_cast<__m128i*>(to), _mm_packus_epi16(words, words));
}

// A tile reads and writes more short rows at once than the processor's own prefetcher follows.
GODALI_AVX2 void prefetch_source(const godali_resample_image& s, const ImageTile& tile) {
  constexpr int kCacheLine = 64;
  const uint8_t* left = at<const uint8_t>(tile.source) + tile.source_left * s.channels;
  int fetched_from = 0, fetched_to = 0;
  for (int r = 0; r < tile.height; r++) {
    const int from = tile.rows.first[tile.top + r], to = from + tile.rows.count;
    for (int row = from < fetched_from ? from : greater(from, fetched_to); row < to; row++) {
      for (int offset = 0; offset < tile.source_elements; offset += kCacheLine) {
        __builtin_prefetch(left + int64_t(row) * s.row_bytes + offset);
      }
    }
    fetched_from = from, fetched_to = to;
  }
}

GODALI_AVX2 void down_rows(const godali_resample_image& s, const ImageTile& tile, float* band) {
  const uint8_t* rows[kBandRows];
  for (int r = 0; r < kBandRows; r++) {
    rows[r] = at<const uint8_t>(tile.source) + tile.source_left * s.channels +
              int64_t(tile.rows.first[tile.top + r]) * s.row_bytes;
  }
  const int taps = tile.rows.count, elements = tile.source_elements;
  const int64_t row_bytes = s.row_bytes, pitch = tile.rows.pitch;
  const float* const first_weights = tile.rows.weights + tile.top;
  for (int block = 0; block < elements; block += kLanes) {
    // The last block overlaps the one before, rather than read past the row.
    const int element = lesser(block, elements - kLanes);
    __m256 sums[kBandRows] = {};
    const float* weights = first_weights;
    int64_t offset = element;
    for (int k = 0; k < taps; k++, offset += row_bytes, weights += pitch) {
      GODALI_UNROLL
      for (int r = 0; r < kBandRows; r++) {
        const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(rows[r] + offset));
        const __m256 pixels = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes));
        sums[r] = _mm256_fmadd_ps(_mm256_set1_ps(weights[r]), pixels, sums[r]);
      }
    }
    transpose(sums);
    GODALI_UNROLL
    for (int i = 0; i < kLanes; i++) _mm256_store_ps(band + (element + i) * kBandRows, sums[i]);
  }
}

// Makes one channel of kLanes columns from `column` on, a vector of rows for each.
GODALI_AVX2 void along_columns(const godali_resample_image& s, const ImageTile& tile, int column,
                               int channel, const float* band, __m256 (&values)[kLanes]) {
  const godali_channel map = at<const godali_channel>(s.channel_maps)[channel];
  if (channel >= s.channels) {
    for (__m256& value : values) value = _mm256_set1_ps(map.fill);
    return;
  }
  const int64_t stride = s.channels * kBandRows;
  int64_t offsets[kLanes];
  GODALI_UNROLL
  for (int i = 0; i < kLanes; i++) {
    offsets[i] = (tile.columns.first[tile.left + column + i] - tile.source_left) * stride;
    values[i] = _mm256_setzero_ps();
  }
  band += channel * kBandRows;
  const float* weights = tile.columns.weights + tile.left + column;
  for (int k = 0; k < tile.columns.count; k++, band += stride, weights += tile.columns.pitch) {
    GODALI_UNROLL
    for (int i = 0; i < kLanes; i++) {
      values[i] =
          _mm256_fmadd_ps(_mm256_set1_ps(weights[i]), _mm256_load_ps(band + offsets[i]), values[i]);
    }
  }
  const bool rounds = s.rounds;
  GODALI_UNROLL
  for (__m256& value : values) {
    if (rounds) value = _mm256_round_ps(saturate_to_byte(value), _MM_FROUND_TO_NEAREST_INT);
    value = _mm256_sub_ps(value, _mm256_set1_ps(map.mean));
    value = _mm256_mul_ps(value, _mm256_set1_ps(map.scale));
  }
}

// Stores kLanes adjacent elements of each row, and prefetches those of the next band.
template <class T>
GODALI_AVX2 void store_block(const ImageTile& tile, __m256 (&values)[kLanes], T* target) {
  const int64_t height = tile.height, stride = tile.row_stride;
  transpose(values);
  GODALI_UNROLL
  for (int r = 0; r < kBandRows; r++) {
    if (r < height) store_lanes(target + r * stride, values[r]);
    __builtin_prefetch(target + (r + kBandRows) * stride);
  }
}

template <class T>
GODALI_AVX2 void write_planar(const godali_resample_image& s, const ImageTile& tile,
                              const float* band, T* target) {
  for (int channel = 0; channel < s.target_channels; channel++, target += tile.plane_stride) {
    for (int block = 0; block < tile.width; block += kLanes) {
      const int column = lesser(block, tile.width - kLanes);
      __m256 values[kLanes];
      along_columns(s, tile, column, channel, band, values);
      store_block(tile, values, target + column);
    }
  }
}

template <class T>
GODALI_AVX2 void write_interleaved(const godali_resample_image& s, const ImageTile& tile,
                                   const float* band, T* target) {
  const int channels = s.target_channels;
  for (int block = 0; block < tile.width; block += kLanes) {
    const int column = lesser(block, tile.width - kLanes);
    __m256 interleaved[kLanes * GODALI_STRIP_CHANNELS], values[kLanes];
    for (int channel = 0; channel < channels; channel++) {
      along_columns(s, tile, column, channel, band, values);
      GODALI_UNROLL
      for (int i = 0; i < kLanes; i++) interleaved[i * channels + channel] = values[i];
    }
    for (int part = 0; part < channels; part++) {
      GODALI_UNROLL
      for (int i = 0; i < kLanes; i++) values[i] = interleaved[part * kLanes + i];
      store_block(tile, values, target + column * channels + part * kLanes);
    }
  }
}

// Does a tile, unless it is narrower than a vector.
GODALI_AVX2 bool resample_image(const godali_resample_image& s, const ImageTile& tile,
                                float* band) {
  if (tile.source_elements < kLanes || tile.width < kLanes) return false;
  prefetch_source(s, tile);
  down_rows(s, tile, band);
  with_target(s, tile, [&](auto* target) {
    s.planar ? write_planar(s, tile, band, target) : write_interleaved(s, tile, band, target);
  });
  return true;
}

}  // namespace godali::avx2
