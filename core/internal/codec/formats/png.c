#include <png.h>
#include <string.h>

#include "native.h"

static void on_error(png_structp png, png_const_charp cause) {
  native_fail(png_get_error_ptr(png), cause);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp cause) {}

static void read_bytes(png_structp png, png_bytep to, size_t size) {
  if (native_read(png_get_io_ptr(png), to, size) < size)
    png_error(png, "it ends before the last pixel");
}

static void read_palette(png_structp png, png_infop info, native_image* image) {
  png_colorp colors = NULL;
  png_bytep alphas = NULL;
  int color_count = 0, alpha_count = 0;
  png_get_PLTE(png, info, &colors, &color_count);
  png_get_tRNS(png, info, &alphas, &alpha_count, NULL);
  for (int i = 0; i < 256; i++) {
    if (i < color_count) memcpy(image->colors[i], &colors[i], 3);
    image->colors[i][3] = i < alpha_count ? alphas[i] : 255;
  }
}

static bool read_all(png_structp png, png_infop info, native_image* image) {
  // Text and colour profiles change no pixel, and may unpack to any size.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info(png, info);
  const bool transparent = png_get_valid(png, info, PNG_INFO_tRNS);
  image->width = png_get_image_width(png, info), image->height = png_get_image_height(png, info);
  image->palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
  image->channels = (image->palette ? 3 : png_get_channels(png, info)) + transparent;
  image->bits = png_get_bit_depth(png, info);
  if (transparent && image->bits < 8) image->bits = 8;
  if (!image->samples) return true;

  if (image->palette) read_palette(png, info, image);
  if (transparent && !image->palette) png_set_expand(png);
  png_set_packing(png);
  png_set_swap(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const size_t row_bytes = png_get_rowbytes(png, info);
  if (!native_check_size(image, row_bytes / image->width)) return false;
  for (int pass = 0; pass < passes; pass++) {
    for (size_t y = 0; y < image->height; y++)
      png_read_row(png, image->samples + y * row_bytes, NULL);
  }
  return true;
}

__attribute__((noinline)) static bool guard(png_structp png, png_infop info, native_image* image) {
  if (setjmp(png_jmpbuf(png))) return false;
  return read_all(png, info, image);
}

bool read_png(const uint8_t* data, size_t size, native_image* image) {
  native_file file = {data, size};
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, image, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &file, read_bytes);
  const bool done = info ? guard(png, info, image) : native_fail(image, "out of memory");
  png_destroy_read_struct(&png, &info, NULL);
  return done;
}
