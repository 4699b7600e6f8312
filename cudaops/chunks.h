// A chunk is the consecutive elements that one thread holds: few enough for a GPU's registers, or
// enough for the host's vector loops. Either way it is whole pixels of 1 to 4 channels.
#pragma once

#include "elements.h"
#include "pointwise.h"

namespace godali {

constexpr int kChunkPeriod = 12;
#ifdef __CUDACC__
constexpr int kChunk = kChunkPeriod, kChunkAlignment = 8;
#else
constexpr int kChunk = 64 * kChunkPeriod, kChunkAlignment = 64;
#endif

// Calls work(i) for the first count elements. The GPU, whose registers need constant indexes, also
// calls it for the rest, which hold leftovers: work must not trust them to address memory.
template <class Work>
GODALI_HD void each_slot(int count, Work work) {
#ifdef __CUDACC__
  GODALI_UNROLL
  for (int i = 0; i < kChunk; i++) work(i);
#else
  for (int i = 0; i < count; i++) work(i);
#endif
}

// Calls work(i) for some elements and no others.
template <class Work>
GODALI_HD void each_slot_between(int from, int to, Work work) {
#ifdef __CUDACC__
  each_slot(to, [&](int i) {
    if (i >= from && i < to) work(i);
  });
#else
  for (int i = from; i < to; i++) work(i);
#endif
}

template <class Work>
GODALI_HD void each_used_slot(int count, Work work) {
  each_slot_between(0, count, work);
}

// Calls work with the address as a pointer to unsigned integers of `size` bytes.
template <class Word, class Work>
GODALI_HD void as_size(int size, uint64_t address, Work work) {
  if constexpr (sizeof(Word) == 8) {
    if (size == 8) return work(at<uint64_t>(address));
  }
  if (size == 1) return work(at<uint8_t>(address));
  if (size == 2) return work(at<uint16_t>(address));
  work(at<uint32_t>(address));
}

template <class T>
struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Four {
  T element[4];
};

template <class T>
GODALI_HD bool moves_by_fours(const T* elements, int count) {
#ifdef __CUDACC__
  return count == kChunk && reinterpret_cast<uintptr_t>(elements) % alignof(Four<T>) == 0;
#else
  return false;
#endif
}

template <class T, class Word>
GODALI_HD void load_chunk(const T* __restrict__ source, int count, Word* __restrict__ words) {
  if (!moves_by_fours(source, count)) {
    return each_used_slot(count, [&](int i) { words[i] = source[i]; });
  }
  GODALI_UNROLL
  for (int i = 0; i < kChunkPeriod; i += 4) {
    const Four<T> four = *reinterpret_cast<const Four<T>*>(source + i);
    GODALI_UNROLL
    for (int k = 0; k < 4; k++) words[i + k] = four.element[k];
  }
}

template <class T, class Word>
GODALI_HD void store_chunk(T* __restrict__ target, int count, const Word* __restrict__ words) {
  if (!moves_by_fours(target, count)) {
    return each_used_slot(count, [&](int i) { target[i] = T(words[i]); });
  }
  GODALI_UNROLL
  for (int i = 0; i < kChunkPeriod; i += 4) {
    *reinterpret_cast<Four<T>*>(target + i) = {
        {T(words[i]), T(words[i + 1]), T(words[i + 2]), T(words[i + 3])}};
  }
}

// Where an element of the result lies in an operand, and in the operand's two innermost dimensions.
struct Cursor {
  uint32_t offset, column, row;
};

GODALI_HD Cursor seek(const godali_operand& operand, uint32_t element) {
  Cursor cursor{0, 0, 0};
  GODALI_ROLLED
  for (uint32_t d = 0; d < operand.rank; d++) {
    const uint32_t rest = d + 1 < operand.rank ? element / operand.extent[d] : 0;
    const uint32_t index = element - rest * operand.extent[d];
    cursor.offset += index * operand.stride[d];
    cursor.column = d == 0 ? index : cursor.column;
    cursor.row = d == 1 ? index : cursor.row;
    element = rest;
  }
  return cursor;
}

// Works in stretches that lie within the two innermost dimensions, where no division is needed.
template <class Word>
GODALI_HD void find_offsets(const godali_operand& operand, Cursor cursor, uint32_t start, int count,
                            Word* offsets) {
  constexpr int kShift = 22;
  const uint32_t columns = operand.extent[0], step = operand.stride[0];
  const uint32_t next_row = operand.stride[1] - columns * step;
  const bool short_rows = columns <= kChunk && operand.rank > 1;
  const uint32_t reciprocal = short_rows ? (1u << kShift) / columns + 1 : 0;
  GODALI_ROLLED
  for (int from = 0;; cursor = seek(operand, start + from)) {
    const uint32_t rows = short_rows ? operand.extent[1] - cursor.row : 1;
    const int to = from + lesser<uint32_t>(count - from, rows * columns - cursor.column);
    each_slot_between(from, to, [&](int i) {
      const uint32_t walked = i - from, crossed = (cursor.column + walked) * reciprocal >> kShift;
      offsets[i] = cursor.offset + walked * step + crossed * next_row;
    });
    if ((from = to) == count) return;
  }
}

// Reads an operand's elements, of `size` bytes, for the chunk at start.
template <class Word>
GODALI_HD void gather(const godali_operand& operand, int size, uint32_t start, int count,
                      Word* words) {
  const Cursor cursor = seek(operand, start);
  if (cursor.column + count <= operand.extent[0] && operand.stride[0] <= 1) {
    return as_size<Word>(size, operand.address, [&](const auto* source) {
      if (operand.stride[0] == 1) return load_chunk(source + cursor.offset, count, words);
      const Word value = source[cursor.offset];
      each_slot(count, [&](int i) { words[i] = value; });
    });
  }
  int known = count;
#ifndef __CUDACC__
  // Only a constant stride is vectorised, and this is that of one channel of RGB.
  if (operand.rank == 1 && operand.stride[0] == 3 && size == 1) {
    const uint8_t* __restrict__ channel = at<const uint8_t>(operand.address) + cursor.offset;
    return each_slot(count, [&](int i) { words[i] = channel[3 * i]; });
  }
  // A value for each channel is read once, and then repeated.
  if (operand.rank == 2 && operand.stride[1] == 0 && kChunkPeriod % operand.extent[0] == 0) {
    known = lesser(count, kChunkPeriod);
  }
#endif
  find_offsets(operand, cursor, start, known, words);
  as_size<Word>(size, operand.address, [&](const auto* source) {
    each_used_slot(known, [&](int i) { words[i] = source[words[i]]; });
  });
#ifndef __CUDACC__
  for (; known < count; known *= 2) {
    memcpy(words + known, words, lesser(known, count - known) * sizeof(Word));
  }
#endif
}

}  // namespace godali
