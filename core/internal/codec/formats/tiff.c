#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "native.h"

// clang-format off
#define CALLS(X) \
  X(TIFFOpenOptionsAlloc) X(TIFFOpenOptionsFree) X(TIFFOpenOptionsSetErrorHandlerExtR) \
  X(TIFFOpenOptionsSetWarningHandlerExtR) X(TIFFOpenOptionsSetMaxSingleMemAlloc) \
  X(TIFFClientOpenExt) X(TIFFClose) X(TIFFGetField) X(TIFFGetFieldDefaulted) X(TIFFIsTiled) \
  X(TIFFTileSize) X(TIFFStripSize) X(TIFFComputeTile) X(TIFFComputeStrip) X(TIFFReadEncodedTile) \
  X(TIFFReadEncodedStrip) X(TIFFReadRGBAImageOriented)
// clang-format on

static struct {
  CALLS(NATIVE_POINTER)
} lib;

const char* load_tiff(void) { return NATIVE_LOAD("libgodali-tiff.so.6", CALLS, lib); }

// A tile may be larger than its image, but by no more than this.
enum { SPARE_BYTES = 256 << 20 };

static tmsize_t read_bytes(thandle_t file, void* to, tmsize_t size) {
  return native_read(file, to, size);
}
static tmsize_t write_bytes(thandle_t file, void* from, tmsize_t size) { return 0; }
static int close_file(thandle_t file) { return 0; }
static toff_t size_of(thandle_t file) { return ((native_file*)file)->size; }
static void unmap(thandle_t file, void* base, toff_t size) {}

static int map(thandle_t file, void** base, toff_t* size) {
  *base = (void*)((native_file*)file)->data, *size = size_of(file);
  return 1;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
  native_file* file = handle;
  return file->at = offset + (whence == SEEK_CUR ? file->at : whence == SEEK_END ? file->size : 0);
}

static int on_error(TIFF* tiff, void* image, const char* module, const char* format,
                    va_list values) {
  char cause[sizeof((native_image*)0)->error];
  vsnprintf(cause, sizeof cause, format, values);
  return !native_fail(image, cause);
}

static int on_warning(TIFF* tiff, void* image, const char* module, const char* format,
                      va_list values) {
  return 1;
}

static uint16_t short_field(TIFF* tiff, uint32_t tag, uint16_t absent) {
  uint16_t value = absent;
  lib.TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

// Leaves colours such as YCbCr and CMYK to libtiff, in the stored orientation.
static bool read_converted(TIFF* tiff, native_image* image) {
  const size_t count = (size_t)image->width * image->height;
  uint32_t* pixels = calloc(count, sizeof *pixels);
  const bool done = pixels && lib.TIFFReadRGBAImageOriented(tiff, image->width, image->height,
                                                            pixels, image->orientation, 1);
  for (size_t i = 0; done && i < count; i++) memcpy(image->samples + 3 * i, pixels + i, 3);
  free(pixels);
  return done;
}

static int sample_bytes(int bits) { return (bits + 7) / 8; }

// Copies samples from a row of a strip or tile to every `stride`-th place of the image.
static void unpack(const uint8_t* from, int bits, size_t count, uint8_t* to, size_t stride) {
  const int size = sample_bytes(bits);
  if (bits % 8 == 0 && stride == 1) return (void)memcpy(to, from, count * size);
  for (size_t i = 0, bit = 0; i < count; i++, to += stride * size) {
    uint16_t value = 0;
    for (int left = bits % 8 ? bits : 0; left > 0; left--, bit++) {
      value = value << 1 | (from[bit / 8] >> (7 - bit % 8) & 1);
    }
    memcpy(to, bits % 8 ? (const void*)&value : from + i * size, size);
  }
}

static size_t lesser(size_t a, size_t b) { return a < b ? a : b; }

static bool read_stored(TIFF* tiff, native_image* image, size_t channels) {
  const bool tiled = lib.TIFFIsTiled(tiff);
  const size_t planes =
      short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE ? channels : 1;
  uint32_t wide = image->width, high = image->height;
  if (tiled) lib.TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &wide);
  lib.TIFFGetFieldDefaulted(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &high);
  const tmsize_t size = tiled ? lib.TIFFTileSize(tiff) : lib.TIFFStripSize(tiff);
  if (size <= 0 || !wide || !high || (size_t)size > image->size + SPARE_BYTES) {
    return native_fail(image, "its strips or tiles have an impossible size");
  }
  const size_t together = channels / planes, row_bytes = (wide * together * image->bits + 7) / 8;
  uint8_t* piece = calloc(size, 1);
  bool done = piece;
  for (size_t plane = 0; done && plane < planes; plane++) {
    for (size_t y = 0; done && y < image->height; y += high) {
      for (size_t x = 0; done && x < image->width; x += wide) {
        const size_t rows = lesser(high, image->height - y),
                     columns = lesser(wide, image->width - x);
        const tmsize_t got =
            tiled
                ? lib.TIFFReadEncodedTile(tiff, lib.TIFFComputeTile(tiff, x, y, 0, plane), piece,
                                          size)
                : lib.TIFFReadEncodedStrip(tiff, lib.TIFFComputeStrip(tiff, y, plane), piece, size);
        done = got >= (tmsize_t)(rows * row_bytes);
        for (size_t row = 0; done && row < rows; row++) {
          const size_t first = ((y + row) * image->width + x) * channels + plane;
          unpack(piece + row * row_bytes, image->bits, columns * together,
                 image->samples + first * sample_bytes(image->bits), planes);
        }
      }
    }
  }
  free(piece);
  return done;
}

static bool read_palette(TIFF* tiff, native_image* image) {
  uint16_t *colors[3], all = 0;
  if (!lib.TIFFGetField(tiff, TIFFTAG_COLORMAP, colors, colors + 1, colors + 2)) return false;
  for (int i = 0; i < 3 << image->bits; i++) all |= colors[i % 3][i / 3];
  // Like libtiff, take a map without large values for one of 8 bits, as old programs wrote them.
  for (int i = 0; i < 3 << image->bits; i++) {
    image->colors[i / 3][i % 3] = colors[i % 3][i / 3] >> (all > 255 ? 8 : 0);
  }
  return true;
}

static void invert_grey(native_image* image) {
  const size_t size = sample_bytes(image->bits);
  const uint64_t white = (1ull << image->bits) - 1;
  for (size_t at = 0; at < image->size; at += size * image->channels) {
    for (size_t i = 0; i < size; i++) image->samples[at + i] ^= white >> 8 * i;
  }
}

static bool read_first_page(TIFF* tiff, native_image* image) {
  const int photometric = short_field(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  const int format = short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  const int stored = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
  const bool converted = photometric > PHOTOMETRIC_PALETTE;
  lib.TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &image->width);
  lib.TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &image->height);
  image->orientation = short_field(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  image->palette = photometric == PHOTOMETRIC_PALETTE;
  image->channels = converted || image->palette ? 3 : stored;
  image->bits = converted ? 8 : short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1);
  if (!converted && format == SAMPLEFORMAT_INT) image->kind = SIGNED_SAMPLES;
  if (!converted && format == SAMPLEFORMAT_IEEEFP) image->kind = FLOAT_SAMPLES;
  if (!image->samples) return true;

  const int bits = image->bits;
  if (short_field(tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_LERC) {
    return native_fail(image, "LERC compression is not supported");
  }
  if (format > SAMPLEFORMAT_VOID || (bits > 16 && bits % 32) ||
      (bits % 8 && image->kind != UNSIGNED_SAMPLES) ||
      (image->palette && (bits > 8 || stored > 1 || image->kind != UNSIGNED_SAMPLES)) ||
      (photometric == PHOTOMETRIC_MINISWHITE && image->kind == FLOAT_SAMPLES)) {
    return native_fail(image, "its kind of samples is not supported");
  }
  if (converted) return native_check_size(image, 3) && read_converted(tiff, image);
  if (!native_check_size(image, stored * sample_bytes(bits)) || !read_stored(tiff, image, stored))
    return false;
  if (photometric == PHOTOMETRIC_MINISWHITE) invert_grey(image);
  return !image->palette || read_palette(tiff, image);
}

bool read_tiff(const uint8_t* data, size_t size, native_image* image) {
  native_file file = {data, size};
  TIFFOpenOptions* options = lib.TIFFOpenOptionsAlloc();
  if (!options) return native_fail(image, "out of memory");
  lib.TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, image);
  lib.TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, image);
  lib.TIFFOpenOptionsSetMaxSingleMemAlloc(options, 4 * image->size + size + SPARE_BYTES);
  TIFF* tiff = lib.TIFFClientOpenExt("TIFF", "r", &file, read_bytes, write_bytes, seek, close_file,
                                     size_of, map, unmap, options);
  lib.TIFFOpenOptionsFree(options);
  // A tag that was passed over is not why the pixels fail.
  if (tiff) image->error[0] = 0;
  const bool done = tiff && read_first_page(tiff, image);
  if (tiff) lib.TIFFClose(tiff);
  return done || native_fail(image, "it is damaged, or ends before the last pixel");
}
