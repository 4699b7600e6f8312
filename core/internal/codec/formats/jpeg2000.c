#include <math.h>
#include <openjpeg-2.5/openjpeg.h>
#include <string.h>

#include "native.h"

static OPJ_SIZE_T read_bytes(void* to, OPJ_SIZE_T size, void* file) {
  const size_t got = native_read(file, to, size);
  return got ? got : (OPJ_SIZE_T)-1;
}

static OPJ_BOOL seek(OPJ_OFF_T offset, void* handle) {
  native_file* file = handle;
  return (file->at = offset) <= file->size;
}

static OPJ_OFF_T skip(OPJ_OFF_T count, void* file) {
  return seek(((native_file*)file)->at + count, file) ? count : -1;
}

static void on_error(const char* cause, void* handle) {
  native_image* image = handle;
  native_fail(image, cause);
  image->error[strcspn(image->error, "\n")] = 0;
}

// Returns the content of the first box of a type, which is empty if there is none.
static native_file find_box(native_file within, const char* type) {
  for (const uint8_t* box; within.at + 8 <= within.size;) {
    box = within.data + within.at;
    const size_t size = (size_t)box[0] << 24 | box[1] << 16 | box[2] << 8 | box[3];
    if (size < 8 || size > within.size - within.at) break;
    if (!memcmp(box + 4, type, 4)) return (native_file){box + 8, size - 8};
    within.at += size;
  }
  return (native_file){0};
}

static void describe(const opj_image_t* stored, native_file file, native_image* image) {
  image->width = stored->comps[0].w, image->height = stored->comps[0].h;
  image->channels = stored->numcomps, image->bits = stored->comps[0].prec;
  image->kind = stored->comps[0].sgnd ? SIGNED_SAMPLES : UNSIGNED_SAMPLES;
  // OpenJPEG applies a palette only as it decodes.
  const native_file palette = find_box(find_box(file, "jp2h"), "pclr");
  if (palette.size > 3)
    image->channels = palette.data[2], image->bits = (palette.data[3] & 127) + 1;
}

// Returns a component at a pixel of the first one, in that one's range.
static double sample_at(const opj_image_t* stored, int c, size_t x, size_t y,
                        const native_image* image) {
  const opj_image_comp_t *first = stored->comps, *own = stored->comps + c;
  x = x * first->dx / own->dx, y = y * first->dy / own->dy;
  const double value =
      own->data[(y < own->h ? y : own->h - 1) * own->w + (x < own->w ? x : own->w - 1)];
  if ((int)own->prec == image->bits && own->sgnd == (image->kind == SIGNED_SAMPLES)) return value;
  const double from_zero = value + (own->sgnd ? ldexp(1, own->prec - 1) : 0);
  return from_zero * (ldexp(1, image->bits) - 1) / (ldexp(1, own->prec) - 1) -
         (image->kind == SIGNED_SAMPLES ? ldexp(1, image->bits - 1) : 0);
}

static bool interleave(const opj_image_t* stored, native_image* image) {
  const int size = image->bits <= 8 ? 1 : image->bits <= 16 ? 2 : 4, channels = image->channels;
  if (stored->color_space == OPJ_CLRSPC_CMYK || stored->color_space == OPJ_CLRSPC_EYCC) {
    return native_fail(image, "its colour space is not supported");
  }
  if ((int)stored->numcomps != channels)
    return native_fail(image, "its headers contradict each other");
  for (int c = 0; c < channels; c++) {
    if (!stored->comps[c].data || !stored->comps[c].w || !stored->comps[c].h) return false;
  }
  if (!native_check_size(image, channels * size)) return false;
  // As in OpenJPEG's own decoder, subsampled second and third components are chroma.
  const bool ycc =
      channels >= 3 && image->kind == UNSIGNED_SAMPLES &&
      (stored->color_space == OPJ_CLRSPC_SYCC || stored->comps[1].dx > stored->comps[0].dx);
  const double middle = ldexp(1, image->bits - 1);
  uint8_t* to = image->samples;
  for (size_t y = 0; y < image->height; y++) {
    for (size_t x = 0; x < image->width; x++) {
      for (int c = 0; c < channels; c++, to += size) {
        double value = sample_at(stored, ycc && c < 3 ? 0 : c, x, y, image);
        if (ycc && c < 3) {
          static const double weights[3][2] = {{0, 1.402}, {-0.344136, -0.714136}, {1.772, 0}};
          for (int k = 0; k < 2; k++)
            value += weights[c][k] * (sample_at(stored, k + 1, x, y, image) - middle);
          value = fmin(fmax(value, 0), 2 * middle - 1);
        }
        const int64_t rounded = llround(value);
        memcpy(to, &rounded, size);
      }
    }
  }
  return true;
}

bool read_jpeg2000(const uint8_t* data, size_t size, native_image* image) {
  native_file file = {data, size};
  opj_stream_t* stream = opj_stream_create(1 << 16, OPJ_TRUE);
  opj_codec_t* codec = opj_create_decompress(data[0] ? OPJ_CODEC_J2K : OPJ_CODEC_JP2);
  opj_image_t* stored = NULL;
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  bool done = stream && codec;
  if (done) {
    opj_stream_set_user_data(stream, &file, NULL);
    opj_stream_set_user_data_length(stream, size);
    opj_stream_set_read_function(stream, read_bytes);
    opj_stream_set_skip_function(stream, skip);
    opj_stream_set_seek_function(stream, seek);
    opj_set_error_handler(codec, on_error, image);
    done = opj_setup_decoder(codec, &parameters) && opj_decoder_set_strict_mode(codec, OPJ_TRUE) &&
           opj_read_header(stream, codec, &stored);
  }
  if (done) describe(stored, (native_file){data, size}, image);
  if (done && image->samples) done = opj_decode(codec, stream, stored) && interleave(stored, image);
  opj_image_destroy(stored);
  opj_destroy_codec(codec);
  opj_stream_destroy(stream);
  return done || native_fail(image, "it is damaged, or ends before the last pixel");
}
