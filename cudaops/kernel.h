// How one source becomes both a CUDA kernel and a host loop.
//
// A kernel is a function `void body(const Sample&, uint32_t tile, Shared&)` that does the work of
// one thread block. It is written as phases: calls of each_thread and each_index, which end in a
// barrier on the GPU and are plain loops on the host. Code between phases runs in every thread
// alike, so it must only read; what one phase leaves to the next lives in Shared.
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define GODALI_HD __device__ __forceinline__
#define GODALI_UNROLL _Pragma("unroll")
#define GODALI_ROLLED _Pragma("unroll 1")
#else
#define GODALI_HD inline __attribute__((always_inline))
#define GODALI_UNROLL _Pragma("GCC unroll 64")
#define GODALI_ROLLED
#endif

namespace godali {

struct Tile {
  uint32_t sample, index;
};

struct NoShared {};

template <class T>
GODALI_HD T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
GODALI_HD T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
GODALI_HD T clamp(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

// Descriptors hold addresses as integers, because Go fills them in. Telling nvcc 12.9 that they are
// global, by __isGlobal or __cvta_global_to_generic, can make it loop for ever.
template <class T>
GODALI_HD T* at(uint64_t address) {
  return reinterpret_cast<T*>(address);
}

GODALI_HD void barrier() {
#ifdef __CUDACC__
  __syncthreads();
#endif
}

// Calls work(thread) for every thread of the block.
template <int Threads, class Work>
GODALI_HD void each_thread(Work work) {
#ifdef __CUDACC__
  work(int(threadIdx.x));
#else
  for (int thread = 0; thread < Threads; thread++) work(thread);
#endif
  barrier();
}

// Calls work(i) for every i in [0, count), in no fixed order.
template <int Threads, class Work>
GODALI_HD void each_index(int count, Work work) {
#ifdef __CUDACC__
  for (int i = threadIdx.x; i < count; i += Threads) work(i);
#else
  for (int i = 0; i < count; i++) work(i);
#endif
  barrier();
}

}  // namespace godali

// Defines the kernel `name` around `body`. `bounds` is its threads a block; on the host it also
// defines `const godali_kernel godali_kernel_<name>`, from which Go makes a device.Kernel.
#ifdef __CUDACC__
#define GODALI_KERNEL(name, body, Sample, Shared, threads)                               \
  extern "C" __global__ void __launch_bounds__(threads)                                  \
      name(const Sample* __restrict__ samples, const godali::Tile* __restrict__ tiles) { \
    extern __shared__ __align__(16) unsigned char shared_bytes[];                        \
    const godali::Tile tile = tiles[blockIdx.x];                                         \
    body(samples[tile.sample], tile.index, *reinterpret_cast<Shared*>(shared_bytes));    \
  }
#else
#include "launch.h"
// Lambdas must be inlined to be compiled for the clone's instruction set, hence flatten.
#define GODALI_HOST_LOOP(function, features, body, Sample, Shared)                              \
  __attribute__((flatten, target(features))) static void function(uintptr_t samples,            \
                                                                  uintptr_t tiles, int count) { \
    alignas(64) Shared shared;                                                                  \
    for (int i = 0; i < count; i++) {                                                           \
      const godali::Tile tile = godali::at<const godali::Tile>(tiles)[i];                       \
      body(godali::at<const Sample>(samples)[tile.sample], tile.index, shared);                 \
    }                                                                                           \
  }
#define GODALI_KERNEL(name, body, Sample, Shared, threads)                                  \
  GODALI_HOST_LOOP(name##_sse2, "sse2", body, Sample, Shared)                               \
  GODALI_HOST_LOOP(name##_avx2, "avx2,fma,f16c,bmi2", body, Sample, Shared)                 \
  GODALI_HOST_LOOP(name##_avx512, "avx512f,avx512bw,avx512vl,avx512dq,fma,f16c,bmi2", body, \
                   Sample, Shared)                                                          \
  extern "C" const godali_kernel godali_kernel_##name = {                                   \
      #name, threads, sizeof(Shared), {name##_sse2, name##_avx2, name##_avx512}};
#endif
