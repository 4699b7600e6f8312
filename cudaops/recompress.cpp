// Gives the pixels that libjpeg would after compressing an RGB image with 4:2:0 sampling. Entropy
// coding loses nothing and is left out, and the way back is the decoder's.
#include "recompress.h"

#include "jpeg_color.h"

namespace godali {
namespace {

constexpr int kThreads = 256, kBlocks = GODALI_RECOMPRESS_BLOCKS;

// Blocks are innermost, so neighbouring threads use different banks and the host's loops vectorise.
struct Blocks {
  int32_t values[64 * kBlocks];
};

// The transpose of jpeg::transform, with the same constants.
template <int Stride, int Shift>
GODALI_HD void forward_transform(int32_t* v) {
  int32_t s[4], d[4];
  GODALI_UNROLL
  for (int i = 0; i < 4; i++) {
    s[i] = v[i * Stride] + v[(7 - i) * Stride], d[i] = v[i * Stride] - v[(7 - i) * Stride];
  }
  const int32_t sums[8] = {(s[0] + s[3] + s[1] + s[2]) * 8192,
                           d[0] * 11363 + d[1] * 9633 + d[2] * 6437 + d[3] * 2260,
                           (s[0] - s[3]) * 10703 + (s[1] - s[2]) * 4433,
                           d[0] * 9633 - d[1] * 2259 - d[2] * 11362 - d[3] * 6436,
                           (s[0] + s[3] - s[1] - s[2]) * 8192,
                           d[0] * 6437 - d[1] * 11362 + d[2] * 2261 + d[3] * 9633,
                           (s[0] - s[3]) * 4433 - (s[1] - s[2]) * 10704,
                           d[0] * 2260 - d[1] * 6436 + d[2] * 9633 - d[3] * 11363};
  GODALI_UNROLL
  for (int i = 0; i < 8; i++) v[i * Stride] = (sums[i] + (1 << (Shift - 1))) >> Shift;
}

// A component's sample. Beyond the image, the last column of pixels and the last row of samples
// repeat.
GODALI_HD int sample(const uint8_t* pixels, int width, int height, int which, int x, int y) {
  const auto converted = [&](int column, int row) {
    const uint8_t* rgb = pixels + 3 * (lesser(row, height - 1) * width + lesser(column, width - 1));
    const int r = rgb[0], g = rgb[1], b = rgb[2], middle = (128 << 16) + 32767;
    if (which == 0) return (19595 * r + 38470 * g + 7471 * b + 32768) >> 16;
    if (which == 1) return (32768 * b - 11059 * r - 21709 * g + middle) >> 16;
    return (32768 * r - 27439 * g - 5329 * b + middle) >> 16;
  };
  if (which == 0) return converted(x, y);
  const int left = 2 * x, top = 2 * lesser(y, (height - 1) / 2), dither = 1 + (x & 1);
  return (converted(left, top) + converted(left + 1, top) + converted(left, top + 1) +
          converted(left + 1, top + 1) + dither) /
         4;
}

// Calls work(line, block) for each of the 8 rows or columns of each block.
template <class Work>
GODALI_HD void each_line(Work work) {
#ifdef __CUDACC__
  static_assert(kThreads == 8 * kBlocks);
  work(threadIdx.x / kBlocks, threadIdx.x % kBlocks);
#else
  for (int line = 0; line < 8; line++) {
    for (int block = 0; block < kBlocks; block++) work(line, block);
  }
#endif
  barrier();
}

GODALI_HD void quantize_blocks(const godali_recompression& job, uint32_t tile, Blocks& shared) {
  const jpeg_image& image = job.image;
  const int which =
      (int(tile) >= image.component[1].first_tile) + (int(tile) >= image.component[2].first_tile);
  const jpeg_component& component = image.component[which];
  const int first = (tile - component.first_tile) * kBlocks, wide = component.blocks_wide;
  const int count = wide * component.blocks_high - first, width = image.width,
            height = image.height;
  const auto row_of = [&](int row, int block) { return shared.values + 8 * row * kBlocks + block; };

  each_line([&](int row, int block) {
    const int y = (first + block) / wide * 8 + row, x = (first + block) % wide * 8;
    for (int i = 0; i < 8; i++) {
      row_of(row, block)[i * kBlocks] =
          sample(at<const uint8_t>(job.source), width, height, which, x + i, y) - 128;
    }
  });
  each_line([&](int row, int block) { forward_transform<kBlocks, 11>(row_of(row, block)); });
  each_line([&](int column, int block) {
    int32_t v[8];
    GODALI_UNROLL
    for (int i = 0; i < 8; i++) v[i] = row_of(i, block)[column * kBlocks];
    forward_transform<1, 15>(v);
    GODALI_UNROLL
    for (int i = 0; i < 8; i++) {
      // Coefficients are 8 times too large. A quotient of such small floats truncates exactly.
      const int step = job.steps[which > 0][8 * i + column];
      v[i] = step * int(float(v[i] + (v[i] < 0 ? -4 : 4) * step) / float(8 * step));
    }
    jpeg::transform<1, 11>(v, 0);
    GODALI_UNROLL
    for (int i = 0; i < 8; i++) row_of(i, block)[column * kBlocks] = v[i];
  });
  each_line([&](int row, int block) { jpeg::transform<kBlocks, 18>(row_of(row, block), 128); });
  each_line([&](int row, int block) {
    if (block >= count) return;
    int32_t v[8];
    GODALI_UNROLL
    for (int i = 0; i < 8; i++) v[i] = row_of(row, block)[i * kBlocks];
    const int y = (first + block) / wide * 8 + row, x = (first + block) % wide;
    at<uint64_t>(component.plane)[y * wide + x] =
        jpeg::pack_samples(v) | uint64_t(jpeg::pack_samples(v + 4)) << 32;
  });
}

GODALI_HD void restore_color(const godali_recompression& job, uint32_t tile, NoShared&) {
  jpeg::write_color<true, true>(job.image, tile);
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(recompress_blocks, godali::quantize_blocks, godali_recompression, godali::Blocks,
              godali::kThreads)
GODALI_KERNEL(recompress_color, godali::restore_color, godali_recompression, godali::NoShared,
              godali::jpeg::kColorThreads)
