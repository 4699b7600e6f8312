// One call of libjpeg-turbo, whose errors leave by longjmp and so must not cross Go's frames.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { DECODE_RGB, DECODE_BGR, DECODE_GRAY, DECODE_YCBCR, DECODE_DEEP };
enum { DECODE_OK, DECODE_TRUNCATED, DECODE_FAILED };
enum { DECODE_MESSAGE_BYTES = 200 };

typedef struct {
  int image_width, image_height;
  int plain;  // libjpeg may leave out the rows and columns outside the region
  int x, y, width, height;
  int format;
  int precision, channels;  // for DECODE_DEEP, which writes the whole image at its own depth
} decode_request;

// With DECODE_FAILED, message has the cause.
int decode_jpeg(const uint8_t* data, size_t size, decode_request request, uint8_t* output,
                char* message);
