#include "libjpeg.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>
// jpeglib.h needs stdio.h before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>
//
#include <jerror.h>

// Each scan of a progressive file takes a pass over the whole image, however few bytes it has.
enum { MAX_SCANS = 500 };
// Upsampling treats the edge of a cropped row as the image's, so the crop is this much wider.
enum { CROP_MARGIN = 6 };

typedef struct {
  struct jpeg_decompress_struct info;
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
  jmp_buf escape;
  char* message;
  int lacks_end_marker;
} decoder;

static void fail(decoder* d, const char* message) {
  snprintf(d->message, DECODE_MESSAGE_BYTES, "%s", message);
  longjmp(d->escape, DECODE_FAILED);
}

static void on_error(j_common_ptr info) {
  decoder* d = (decoder*)info;
  if (d->lacks_end_marker) longjmp(d->escape, DECODE_TRUNCATED);
  _Static_assert(JMSG_LENGTH_MAX <= DECODE_MESSAGE_BYTES, "libjpeg's messages fit");
  info->err->format_message(info, d->message);
  longjmp(d->escape, DECODE_FAILED);
}

// libjpeg only warns of lost data, and makes up pixels for it.
static void on_message(j_common_ptr info, int level) {
  decoder* d = (decoder*)info;
  if (level >= 0) return;
  switch (info->err->msg_code) {
    case JWRN_JPEG_EOF:
      d->lacks_end_marker = 1;
      // An arithmetic decoder reads on past the end by design, so only the marker shows it is
      // whole.
      if (d->info.arith_code) longjmp(d->escape, DECODE_TRUNCATED);
      break;
    case JWRN_HIT_MARKER:
      longjmp(d->escape, DECODE_TRUNCATED);
    case JWRN_MUST_RESYNC:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_ARITH_BAD_CODE:
      on_error(info);
  }
}

static void on_progress(j_common_ptr info) {
  decoder* d = (decoder*)info;
  if (d->info.input_scan_number > MAX_SCANS) fail(d, "more than 500 scans");
}

// Tells a file that was cut between two scans from one that lacks only its end marker.
static int has_all_scans(const struct jpeg_decompress_struct* info) {
  for (int c = 0; c < info->num_components; c++) {
    // A component's table is copied when its first scan starts. Lossless files have none.
    if (info->quant_tbl_ptrs[0] && !info->comp_info[c].quant_table) return 0;
    for (int k = 0; info->progressive_mode && k < DCTSIZE2; k++) {
      if (info->coef_bits[c][k] != 0) return 0;
    }
  }
  return 1;
}

// As Pillow does: JPEG files hold inks inverted, and black scales the other three.
static uint8_t ink_to_light(int inverted_ink, int inverted_black) {
  const int product = (255 - inverted_ink) * inverted_black + 128;
  return inverted_black - (((product >> 8) + product) >> 8);
}

static void convert_row(const uint8_t* from, int channels, int format, int width, uint8_t* to) {
  for (int x = 0; x < width; x++, from += channels) {
    int r = from[0], g = from[1], b = from[2];
    if (channels == 4) {
      r = ink_to_light(r, from[3]), g = ink_to_light(g, from[3]), b = ink_to_light(b, from[3]);
    }
    switch (format) {
      case DECODE_GRAY:
        *to++ = (19595 * r + 38470 * g + 7471 * b + 32768) >> 16;
        break;
      case DECODE_YCBCR:  // as the GPU decoder's rgb_to_ycbcr
        *to++ = 16 + ((16829 * r + 33039 * g + 6416 * b + 32768) >> 16);
        *to++ = 128 + ((-9714 * r - 19070 * g + 28784 * b + 32768) >> 16);
        *to++ = 128 + ((28784 * r - 24103 * g - 4681 * b + 32768) >> 16);
        break;
      default:
        *to++ = format == DECODE_BGR ? b : r;
        *to++ = g;
        *to++ = format == DECODE_BGR ? r : b;
    }
  }
}

static void decode_deep(decoder* d, decode_request want, uint8_t* output) {
  struct jpeg_decompress_struct* info = &d->info;
  jpeg_start_decompress(info);
  if (d->lacks_end_marker && !has_all_scans(info)) longjmp(d->escape, DECODE_TRUNCATED);
  if (info->output_components != want.channels || info->data_precision != want.precision) {
    fail(d, "only grey and RGB files may be lossless or deeper than 8 bits");
  }
  const size_t row_bytes = (size_t)want.image_width * want.channels * (want.precision > 8 ? 2 : 1);
  while (info->output_scanline < info->output_height) {
    void* row = output + info->output_scanline * row_bytes;
    if (want.precision <= 8) {
      jpeg_read_scanlines(info, &(JSAMPROW){row}, 1);
    } else if (want.precision <= 12) {
      jpeg12_read_scanlines(info, &(J12SAMPROW){row}, 1);
    } else {
      jpeg16_read_scanlines(info, &(J16SAMPROW){row}, 1);
    }
  }
}

static void decode(decoder* d, const uint8_t* data, size_t size, decode_request want,
                   uint8_t* output) {
  struct jpeg_decompress_struct* info = &d->info;
  jpeg_create_decompress(info);
  info->progress = &d->progress;
  jpeg_mem_src(info, data, size);
  jpeg_read_header(info, TRUE);
  if ((int)info->image_width != want.image_width || (int)info->image_height != want.image_height) {
    fail(d, "the header gives two image sizes");
  }
  if (want.format == DECODE_DEEP) return decode_deep(d, want, output);
  static const J_COLOR_SPACE spaces[] = {JCS_RGB, JCS_EXT_BGR, JCS_GRAYSCALE, JCS_RGB};
  const int inks = info->num_components == 4, channels = want.format == DECODE_GRAY ? 1 : 3;
  info->out_color_space = inks ? JCS_CMYK : spaces[want.format];
  jpeg_start_decompress(info);
  if (d->lacks_end_marker && !has_all_scans(info)) longjmp(d->escape, DECODE_TRUNCATED);

  JSAMPARRAY row = info->mem->alloc_sarray((j_common_ptr)info, JPOOL_IMAGE,
                                           info->output_width * info->output_components, 1);
  JDIMENSION left = 0;
  if (want.plain) {
    const int right = want.x + want.width + CROP_MARGIN;
    left = want.x > CROP_MARGIN ? want.x - CROP_MARGIN : 0;
    JDIMENSION width = (right < want.image_width ? right : want.image_width) - left;
    jpeg_crop_scanline(info, &left, &width);
  }
  // libjpeg loses its place if it skips twice with no row read in between.
  if (want.height == 0) want.y = 0;
  // The last row is always read, so that a crop never hides damage.
  for (int y, last = want.image_height - 1; (y = info->output_scanline) <= last;) {
    const int next = y < want.y ? want.y : y < want.y + want.height ? y : last;
    if (want.plain && y < next && y < last) {
      jpeg_skip_scanlines(info, (next < last ? next : last) - y);
      continue;
    }
    jpeg_read_scanlines(info, row, 1);
    if (y < want.y || y >= want.y + want.height || want.width == 0) continue;
    const uint8_t* from = row[0] + (want.x - left) * info->output_components;
    uint8_t* to = output + (size_t)(y - want.y) * want.width * channels;
    if (inks || want.format == DECODE_YCBCR) {
      convert_row(from, info->output_components, want.format, want.width, to);
    } else {
      memcpy(to, from, want.width * channels);
    }
  }
}

// Apart from decode_jpeg, so that the decoder is no local of the function that calls setjmp.
__attribute__((noinline)) static int guard(decoder* d, const uint8_t* data, size_t size,
                                           decode_request request, uint8_t* output) {
  switch (setjmp(d->escape)) {
    case 0:
      decode(d, data, size, request, output);
      return DECODE_OK;
    case DECODE_TRUNCATED:
      return DECODE_TRUNCATED;
  }
  return DECODE_FAILED;
}

int decode_jpeg(const uint8_t* data, size_t size, decode_request request, uint8_t* output,
                char* message) {
  decoder d = {.message = message, .progress.progress_monitor = on_progress};
  d.info.err = jpeg_std_error(&d.errors);
  d.errors.error_exit = on_error;
  d.errors.emit_message = on_message;
  const int result = guard(&d, data, size, request, output);
  jpeg_destroy_decompress(&d.info);
  return result;
}
