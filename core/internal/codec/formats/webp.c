#include <string.h>
#include <webp/decode.h>
#include <webp/demux.h>

#include "native.h"

// clang-format off
#define STILL_CALLS(X) \
  X(WebPGetFeaturesInternal) X(WebPDecodeRGBInto) X(WebPDecodeRGBAInto)
#define ANIMATION_CALLS(X) \
  X(WebPAnimDecoderNewInternal) X(WebPAnimDecoderGetNext) X(WebPAnimDecoderDelete)
// clang-format on

static struct {
  STILL_CALLS(NATIVE_POINTER)
} still;
static struct {
  ANIMATION_CALLS(NATIVE_POINTER)
} animation;

const char* load_webp(void) {
  const char* cause = NATIVE_LOAD("libgodali-webp.so.7", STILL_CALLS, still);
  return cause ? cause : NATIVE_LOAD("libgodali-webpdemux.so.2", ANIMATION_CALLS, animation);
}

static bool read_first_frame(WebPData file, native_image* image) {
  // Its default is RGBA.
  WebPAnimDecoder* decoder =
      animation.WebPAnimDecoderNewInternal(&file, NULL, WEBP_DEMUX_ABI_VERSION);
  uint8_t* canvas;
  int timestamp;
  const bool done = decoder && animation.WebPAnimDecoderGetNext(decoder, &canvas, &timestamp);
  for (size_t i = 0; done && i < (size_t)image->width * image->height; i++) {
    memcpy(image->samples + i * image->channels, canvas + 4 * i, image->channels);
  }
  animation.WebPAnimDecoderDelete(decoder);
  return done;
}

bool read_webp(const uint8_t* data, size_t size, native_image* image) {
  WebPBitstreamFeatures features;
  if (still.WebPGetFeaturesInternal(data, size, &features, WEBP_DECODER_ABI_VERSION) !=
      VP8_STATUS_OK) {
    return native_fail(image, "its header is damaged or cut short");
  }
  image->width = features.width, image->height = features.height;
  image->channels = features.has_alpha ? 4 : 3, image->bits = 8;
  if (!image->samples) return true;
  if (!native_check_size(image, image->channels)) return false;
  const bool done =
      features.has_animation
          ? read_first_frame((WebPData){data, size}, image)
          : (features.has_alpha ? still.WebPDecodeRGBAInto : still.WebPDecodeRGBInto)(
                data, size, image->samples, image->size, image->width * image->channels) != NULL;
  return done || native_fail(image, "it is damaged, or ends before the last pixel");
}
