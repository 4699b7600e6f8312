#include <gif_lib.h>
#include <string.h>

#include "native.h"

// clang-format off
#define CALLS(X) \
  X(DGifOpen) X(DGifCloseFile) X(DGifGetRecordType) X(DGifGetExtension) X(DGifGetExtensionNext) \
  X(DGifExtensionToGCB) X(DGifGetImageDesc) X(DGifGetLine) X(GifErrorString)
// clang-format on

static struct {
  CALLS(NATIVE_POINTER)
} lib;

const char* load_gif(void) { return NATIVE_LOAD("libgodali-gif.so.7", CALLS, lib); }

static int read_bytes(GifFileType* gif, GifByteType* to, int size) {
  return native_read(gif->UserData, to, size);
}

static bool find_first_frame(GifFileType* gif, GraphicsControlBlock* control) {
  for (GifRecordType record;
       lib.DGifGetRecordType(gif, &record) && record != TERMINATE_RECORD_TYPE;) {
    if (record == IMAGE_DESC_RECORD_TYPE) return lib.DGifGetImageDesc(gif);
    int code;
    GifByteType* block;
    if (!lib.DGifGetExtension(gif, &code, &block)) return false;
    if (code == GRAPHICS_EXT_FUNC_CODE && block)
      lib.DGifExtensionToGCB(block[0], block + 1, control);
    while (block) {
      if (!lib.DGifGetExtensionNext(gif, &block)) return false;
    }
  }
  return false;
}

static int greater(int a, int b) { return a > b ? a : b; }

static bool read_first_frame(GifFileType* gif, native_image* image) {
  GraphicsControlBlock control = {.TransparentColor = NO_TRANSPARENT_COLOR};
  if (!find_first_frame(gif, &control)) return false;
  const GifImageDesc* frame = &gif->Image;
  const int transparent = control.TransparentColor;
  // As in Pillow, the canvas grows to hold the frame.
  image->width = greater(gif->SWidth, frame->Left + frame->Width);
  image->height = greater(gif->SHeight, frame->Top + frame->Height);
  image->channels = transparent == NO_TRANSPARENT_COLOR ? 3 : 4;
  image->palette = true, image->bits = 8;
  if (!image->samples) return true;
  if (!native_check_size(image, 1)) return false;

  const ColorMapObject* map = frame->ColorMap ? frame->ColorMap : gif->SColorMap;
  for (int i = 0; i < 256; i++) {
    if (!map) memset(image->colors[i], i, 3);
    if (map && i < map->ColorCount) memcpy(image->colors[i], &map->Colors[i], 3);
    image->colors[i][3] = i == transparent ? 0 : 255;
  }
  if (transparent > 0) memset(image->samples, transparent, image->size);
  static const int first_rows[] = {0, 4, 2, 1}, steps[] = {8, 8, 4, 2};
  for (int pass = 0; frame->Width > 0 && pass < (frame->Interlace ? 4 : 1); pass++) {
    for (int y = first_rows[pass]; y < frame->Height; y += frame->Interlace ? steps[pass] : 1) {
      uint8_t* row = image->samples + (size_t)(frame->Top + y) * image->width + frame->Left;
      if (!lib.DGifGetLine(gif, row, frame->Width)) return false;
    }
  }
  return true;
}

bool read_gif(const uint8_t* data, size_t size, native_image* image) {
  native_file file = {data, size};
  int error = 0;
  GifFileType* gif = lib.DGifOpen(&file, read_bytes, &error);
  const bool done = gif && read_first_frame(gif, image);
  if (gif) {
    error = gif->Error;
    lib.DGifCloseFile(gif, NULL);
  }
  if (done) return true;
  if (error == D_GIF_ERR_READ_FAILED) return native_fail(image, "it ends before the last pixel");
  const char* cause = lib.GifErrorString(error);
  return native_fail(image, cause ? cause : "it has no frame");
}
