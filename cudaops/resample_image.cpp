// Resamples uint8 images, and flips, normalises, casts and transposes them on the way out. A tile
// goes down the rows into shared memory, and from there along the columns to the result.
#include "resample_image.h"

namespace godali {
namespace {

constexpr int kThreads = 256;
// In the vertical pass a thread takes four bytes of four rows, which keeps eight loads in flight.
constexpr int kRowsPerThread = 4;
constexpr int kThreadsPerRow = kThreads * kRowsPerThread / kBandRows;

template <class T>
struct alignas(16) Four {
  T of[4];
};

// Reads memory that the kernel does not write. nvcc is then free to issue such loads together.
template <class T>
GODALI_HD T load(const T* from) {
#ifdef __CUDACC__
  return __ldg(from);
#else
  return *from;
#endif
}

template <class T>
GODALI_HD Four<T> load_four(const T* from) {
#ifdef __CUDACC__
  return bits_as<Four<T>>(load(reinterpret_cast<const uint4*>(from)));
#else
  return {{from[0], from[1], from[2], from[3]}};
#endif
}

GODALI_HD void store_four(float* to, const Four<float>& four) {
#ifdef __CUDACC__
  *reinterpret_cast<Four<float>*>(to) = four;
#else
  memcpy(to, &four, sizeof four);
#endif
}

// The four bytes that start `offset % 4` bytes into low.
GODALI_HD uint32_t join_words(uint32_t low, uint32_t high, uint32_t offset) {
#ifdef __CUDACC__
  return __funnelshift_r(low, high, offset * 8);
#else
  return (uint64_t(high) << 32 | low) >> offset % 4 * 8;
#endif
}

GODALI_HD float byte_of(uint32_t word, int byte) {
#ifdef __CUDACC__
  // Conversion instructions run at an eighth of the rate, so make the float 2^23 + byte from bits.
  return __uint_as_float(__byte_perm(word, 0x4b000000, 0x7440 + byte)) - 0x1p23f;
#else
  return word >> 8 * byte & 0xff;
#endif
}

// Rows start at any byte, so each is read as aligned words. Every word read holds a byte of the
// frame.
GODALI_HD void down_rows(const godali_resample_image& s, const ImageTile& tile, uint32_t thread,
                         float* shared) {
  const int row = thread / kThreadsPerRow * kRowsPerThread;
  if (row >= tile.height) return;
  const uint32_t skew = tile.source % 4, row_bytes = s.row_bytes;
  const uint32_t* words = at<const uint32_t>(tile.source - skew);
  const uint32_t last_word = (skew + s.frame_bytes - 1) / 4;
  const uint32_t left = skew + tile.source_left * s.channels;
  Four<int32_t> starts = load_four(tile.rows.first + tile.top + row);
  GODALI_UNROLL
  for (int32_t& start : starts.of) start *= row_bytes;

  for (int element = thread % kThreadsPerRow * 4; element < tile.source_elements;
       element += kThreadsPerRow * 4) {
    Four<float> sums[kRowsPerThread] = {};
    const float* weights = tile.rows.weights + tile.top + row;
    uint32_t tap_offset = left + element;
    GODALI_ROLLED
    for (int k = 0; k < tile.rows.count; k++, tap_offset += row_bytes, weights += tile.rows.pitch) {
      const Four<float> weight = load_four(weights);
      uint32_t low[kRowsPerThread], high[kRowsPerThread];
      GODALI_UNROLL
      for (int r = 0; r < kRowsPerThread; r++) {
        const uint32_t word = (starts.of[r] + tap_offset) / 4;
        low[r] = load(words + word);
        high[r] = load(words + lesser(word + 1, last_word));
      }
      GODALI_UNROLL
      for (int r = 0; r < kRowsPerThread; r++) {
        const uint32_t bytes = join_words(low[r], high[r], starts.of[r] + tap_offset);
        GODALI_UNROLL
        for (int b = 0; b < 4; b++) {
          sums[r].of[b] = fmaf(weight.of[r], byte_of(bytes, b), sums[r].of[b]);
        }
      }
    }
    GODALI_UNROLL
    for (int r = 0; r < kRowsPerThread; r++) {
      store_four(shared + (row + r) * kStripElements + element, sums[r]);
    }
  }
}

// Makes one channel of one column, for all rows of the band.
GODALI_HD void along_columns(const godali_resample_image& s, const ImageTile& tile, int column,
                             int channel, const float* shared, float* values) {
  const godali_channel map = at<const godali_channel>(s.channel_maps)[channel];
  GODALI_UNROLL
  for (int r = 0; r < kBandRows; r++) values[r] = channel < s.channels ? 0 : map.fill;
  if (channel >= s.channels) return;

  const int channels = s.channels;
  const float* weights = tile.columns.weights + tile.left + column;
  shared += (load(tile.columns.first + tile.left + column) - tile.source_left) * channels + channel;
  GODALI_ROLLED
  for (int k = 0; k < tile.columns.count; k++, shared += channels, weights += tile.columns.pitch) {
    const float weight = load(weights);
    GODALI_UNROLL
    for (int r = 0; r < kBandRows; r++) {
      values[r] = fmaf(weight, shared[r * kStripElements], values[r]);
    }
  }
  if (s.rounds) {
    GODALI_UNROLL
    for (int r = 0; r < kBandRows; r++) values[r] = round_to_even(saturate(values[r], 0, 255));
  }
  GODALI_UNROLL
  for (int r = 0; r < kBandRows; r++) values[r] = (values[r] - map.mean) * map.scale;
}

// Items are numbered in the order of the result's memory, so that a warp's stores are adjacent.
GODALI_HD void write_item(const godali_resample_image& s, const ImageTile& tile, int item,
                          const float* shared) {
  const int major = item * s.item_reciprocal >> GODALI_ITEM_SHIFT;
  const int minor = item - major * (s.planar ? s.strip_width : s.target_channels);
  const int column = s.planar ? minor : major, channel = s.planar ? major : minor;
  if (column >= tile.width) return;
  float values[kBandRows];
  along_columns(s, tile, column, channel, shared, values);
  with_target(s, tile, [&](auto* target) {
    target += s.planar ? channel * tile.plane_stride + column : item;
    const auto store_rows = [&](int rows) {
      GODALI_UNROLL
      for (int r = 0; r < kBandRows; r++) {
        if (r < rows) store(target[r * tile.row_stride], values[r]);
      }
    };
    tile.height == kBandRows ? store_rows(kBandRows) : store_rows(tile.height);
  });
}

GODALI_HD void resample_image_tile(const godali_resample_image& s, uint32_t index,
                                   ImageShared& shared) {
  each_index<kThreads>(1, [&](int) { shared.tile = ImageTile(s, index); });
  each_thread<kThreads>(
      [&](int thread) { down_rows(s, ImageTile(shared.tile), thread, shared.elements); });
  const ImageTile tile = shared.tile;
  each_index<kThreads>(s.strip_width * s.target_channels,
                       [&](int item) { write_item(s, tile, item, shared.elements); });
}

}  // namespace
}  // namespace godali

#ifdef __CUDACC__
// Told that four blocks share a multiprocessor, ptxas spends its registers on loading ahead.
#define BOUNDS godali::kThreads, 4
GODALI_KERNEL(resample_image, godali::resample_image_tile, godali_resample_image,
              godali::ImageShared, BOUNDS)
#else
#include "resample_image_avx2.h"

namespace godali {
namespace {

GODALI_AVX2 void resample_image_vectorised(const godali_resample_image& s, uint32_t index,
                                           ImageShared& shared) {
  if (!avx2::resample_image(s, ImageTile(s, index), shared.elements)) {
    resample_image_tile(s, index, shared);
  }
}

// The baseline runs the GPU's form, so comparing instruction sets also tests that form without a
// GPU.
GODALI_HOST_LOOP(portable_loop, "sse2", resample_image_tile, godali_resample_image, ImageShared)
GODALI_HOST_LOOP(avx2_loop, "avx2,fma,f16c,bmi2", resample_image_vectorised, godali_resample_image,
                 ImageShared)

}  // namespace

extern "C" const godali_kernel godali_kernel_resample_image = {
    "resample_image", kThreads, sizeof(ImageShared), {portable_loop, avx2_loop, avx2_loop}};

}  // namespace godali
#endif
