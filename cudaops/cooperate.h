// What the threads of a block do together, on the GPU and in the host's loops.
#pragma once

#include "kernel.h"

namespace godali {

// Sixteen bytes that move in one instruction.
struct __attribute__((may_alias)) alignas(16) Quad {
  uint32_t word[4];
};

// Returns the value before the addition. Only the threads of one block may share the counter.
GODALI_HD uint32_t block_add(uint32_t* counter, uint32_t value) {
#ifdef __CUDACC__
  return atomicAdd(counter, value);
#else
  return (*counter += value) - value;
#endif
}

GODALI_HD void atomic_max(uint32_t* target, uint32_t value) {
#ifdef __CUDACC__
  atomicMax(target, value);
#else
  uint32_t seen = __atomic_load_n(target, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
#endif
}

// For a word that one thread block writes while another reads it, and either value will do.
GODALI_HD uint32_t load_relaxed(const uint32_t* word) {
#ifdef __CUDACC__
  return *static_cast<const volatile uint32_t*>(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

GODALI_HD void store_relaxed(uint32_t* word, uint32_t value) {
#ifdef __CUDACC__
  *static_cast<volatile uint32_t*>(word) = value;
#else
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

template <int Threads>
struct Scan {
  uint32_t before[Threads];
  uint32_t total;
  uint32_t warp_totals[Threads / 32];
};

// A phase that sums value(thread): before[t] gets the sum over the threads below t.
template <int Threads, class Value>
GODALI_HD void scan_threads(Scan<Threads>& scan, Value value) {
#ifdef __CUDACC__
  const int thread = threadIdx.x, lane = thread & 31, warp = thread >> 5;
  const uint32_t own = value(thread);
  uint32_t sum = own;
  GODALI_UNROLL
  for (int distance = 1; distance < 32; distance *= 2) {
    const uint32_t below = __shfl_up_sync(~0u, sum, distance);
    if (lane >= distance) sum += below;
  }
  if (lane == 31) scan.warp_totals[warp] = sum;
  __syncthreads();
  GODALI_UNROLL
  for (int other = 0; other < Threads / 32 - 1; other++) {
    if (other < warp) sum += scan.warp_totals[other];
  }
  scan.before[thread] = sum - own;
  if (thread == Threads - 1) scan.total = sum;
  __syncthreads();
#else
  uint32_t sum = 0;
  for (int thread = 0; thread < Threads; thread++) {
    scan.before[thread] = sum;
    sum += value(thread);
  }
  scan.total = sum;
#endif
}

// A phase that returns, to every thread, whether test(thread) held for any.
template <int Threads, class Test>
GODALI_HD bool any_thread(Test test) {
#ifdef __CUDACC__
  return __syncthreads_or(test(int(threadIdx.x)));
#else
  bool any = false;
  for (int thread = 0; thread < Threads; thread++) any |= test(thread);
  return any;
#endif
}

GODALI_HD int count_ones(uint32_t bits) {
#ifdef __CUDACC__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

GODALI_HD int lowest_one(uint32_t bits) {
#ifdef __CUDACC__
  return __ffs(bits) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

GODALI_HD uint32_t swap_bytes(uint32_t word) {
#ifdef __CUDACC__
  return __byte_perm(word, 0, 0x0123);
#else
  return __builtin_bswap32(word);
#endif
}

// The 32 bits that start (shift mod 32) bits into high:low.
GODALI_HD uint32_t funnel_left(uint32_t high, uint32_t low, uint32_t shift) {
#ifdef __CUDACC__
  return __funnelshift_l(low, high, shift);
#else
  return uint32_t((uint64_t(high) << 32 | low) << (shift & 31) >> 32);
#endif
}

}  // namespace godali
