// What Go sees of a kernel that GODALI_KERNEL has defined.
#pragma once

#include <stdint.h>

typedef void (*godali_host_loop)(uintptr_t samples, uintptr_t tiles, int count);

typedef struct {
  const char* name;
  int threads;
  int shared_bytes;
  godali_host_loop loops[3];  // for SSE2, AVX2 and AVX-512
} godali_kernel;
