//go:build cuda

// Each name of symbols.h is defined here as a jump through a table that driver_load fills. The
// names are hidden: they satisfy this library's references and no other's. cuda.h is not included,
// as it would declare them otherwise.
#include <dlfcn.h>
#include <stdio.h>

#pragma GCC visibility push(hidden)

enum { kNotInitialized = 3, kNotSupported = 801 };

static int before_load(void) { return kNotInitialized; }
static int absent_from_driver(void) { return kNotSupported; }

#define SYMBOL(name)                        \
  void* driver_target_##name = before_load; \
  __attribute__((naked)) void name(void) { __asm__("jmp *driver_target_" #name "(%rip)"); }
#include "symbols.h"
#undef SYMBOL

// gorgonia.org/cu calls this when the library loads, and ends the process unless it succeeds.
int cuInit(unsigned flags) { return 0; }

static void* library;

static void* find(const char* name) {
  void* address = dlsym(library, name);
  return address ? address : absent_from_driver;
}

int driver_load(char* problem, size_t capacity) {
  library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    snprintf(problem, capacity, "%s", dlerror());
    return -1;
  }
#define SYMBOL(name) driver_target_##name = find(#name);
#include "symbols.h"
#undef SYMBOL
  return 0;
}

int driver_start(void) { return ((int (*)(unsigned))find("cuInit"))(0); }

#pragma GCC visibility pop
