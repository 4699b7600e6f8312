#define _GNU_SOURCE
#include "native.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool native_fail(native_image* image, const char* cause) {
  if (!image->error[0]) snprintf(image->error, sizeof image->error, "%s", cause);
  return false;
}

bool native_check_size(native_image* image, size_t bytes_per_pixel) {
  return (double)image->width * image->height * bytes_per_pixel == image->size ||
         native_fail(image, "its headers contradict each other");
}

size_t native_read(native_file* file, void* to, size_t wanted) {
  const size_t left = file->at < file->size ? file->size - file->at : 0;
  if (wanted > left) wanted = left;
  if (wanted) memcpy(to, file->data + file->at, wanted);
  file->at += wanted;
  return wanted;
}

static char own_path[PATH_MAX];

// The path may be relative, so it is resolved before the program can change its folder.
__attribute__((constructor)) static void find_own_path(void) {
  Dl_info own;
  if (!dladdr(own_path, &own) || !realpath(own.dli_fname, own_path)) own_path[0] = 0;
}

const char* native_load(const char* library, const char* const* names, size_t count, void* table) {
  char path[2 * PATH_MAX], own[PATH_MAX];
  const char* folder = getenv("GODALI_CODECS");
  if (folder) {
    snprintf(path, sizeof path, "%s/%s", folder, library);
  } else {
    snprintf(path, sizeof path, "%s/codecs/%s", dirname(strcpy(own, own_path)), library);
  }
  void* loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  for (size_t i = 0; i < count; i++) {
    // The next use of the loader would free its text.
    if (!loaded || !(((void**)table)[i] = dlsym(loaded, names[i]))) return strdup(dlerror());
  }
  return NULL;
}
