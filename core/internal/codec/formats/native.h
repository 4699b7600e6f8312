// The calls into the image libraries. Each is one call from Go, as libpng's errors leave by
// longjmp.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UNSIGNED_SAMPLES, SIGNED_SAMPLES, FLOAT_SAMPLES };

typedef struct {
  // Without samples, a call only describes the file. With them, it fills them, and fails unless
  // they have the size that the file needs.
  uint8_t* samples;
  size_t size;

  uint32_t width, height;
  int channels, bits, kind, orientation;
  bool palette;
  uint8_t colors[256][4];
  char error[200];
} native_image;

typedef struct {
  const uint8_t* data;
  size_t size, at;
} native_file;

// Each returns false with image->error set.
bool read_png(const uint8_t* data, size_t size, native_image* image);
bool read_tiff(const uint8_t* data, size_t size, native_image* image);
bool read_webp(const uint8_t* data, size_t size, native_image* image);
bool read_gif(const uint8_t* data, size_t size, native_image* image);
bool read_jpeg2000(const uint8_t* data, size_t size, native_image* image);

// Keeps the first cause, and returns false.
bool native_fail(native_image* image, const char* cause);
bool native_check_size(native_image* image, size_t bytes_per_pixel);
// Copies what is left of the wanted bytes.
size_t native_read(native_file* file, void* to, size_t wanted);

// Loads a bundled library, and the functions that `names` lists, into `table`. Returns NULL, or the
// cause of a failure.
const char* native_load(const char* library, const char* const* names, size_t count, void* table);
const char* load_tiff(void);
const char* load_webp(void);
const char* load_gif(void);

#define NATIVE_POINTER(name) __typeof__(name)* name;
#define NATIVE_NAME(name) #name,
#define NATIVE_LOAD(library, CALLS, table) \
  native_load(library, (const char*[]){CALLS(NATIVE_NAME)}, sizeof table / sizeof(void*), &table)
