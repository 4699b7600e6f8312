// Loads the CUDA driver at run time, so that one library serves machines with and without it.
#pragma once

#include <cuda.h>
#include <stdint.h>

// Binds every driver call. Returns 0, or -1 with the dynamic linker's message in `problem`.
int driver_load(char* problem, size_t capacity);
// The real cuInit.
CUresult driver_start(void);
