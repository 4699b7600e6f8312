// Copies boxes of elements between any strides.
#include "copy.h"

#include "cooperate.h"

namespace godali {
namespace {

constexpr int kThreads = 256;

struct Cell {
  uint64_t source, target;
  uint32_t column;
};

GODALI_HD Cell find_cell(const godali_copy& box, uint32_t index) {
  Cell cell{box.source, box.target, 0};
  GODALI_ROLLED
  for (uint32_t d = 0; d < box.rank; d++) {
    const godali_copy_dim& dim = box.dims[d];
    const uint32_t rest = d + 1 < box.rank ? index / dim.extent : 0;
    const uint32_t place = index - rest * dim.extent;
    cell.source += place * dim.source_stride;
    cell.target += place * dim.target_stride;
    cell.column = d == 0 ? place : cell.column;
    index = rest;
  }
  return cell;
}

template <class Unit>
GODALI_HD void copy_cell(uint64_t source, uint64_t target, const godali_copy_dim& cell,
                         uint32_t units) {
  // All loads come before the stores, so that they wait for memory together.
  Unit held[GODALI_COPY_CELL] = {};
  GODALI_UNROLL
  for (uint32_t k = 0; k < GODALI_COPY_CELL; k++) {
    if (k < units) held[k] = *at<const Unit>(source + k * cell.source_stride);
  }
  GODALI_UNROLL
  for (uint32_t k = 0; k < GODALI_COPY_CELL; k++) {
    if (k < units) *at<Unit>(target + k * cell.target_stride) = held[k];
  }
}

template <class Unit>
GODALI_HD void copy_cells(const godali_copy& box, uint32_t first, uint32_t count) {
  const godali_copy_dim cell = box.cell;
#ifdef __CUDACC__
  each_index<kThreads>(count, [&](int i) {
    const Cell found = find_cell(box, first + i);
    copy_cell<Unit>(found.source, found.target, cell, cell.extent);
  });
#else
  const godali_copy_dim row = box.dims[0];
  constexpr int64_t size = sizeof(Unit);
  for (uint32_t done = 0, length; done < count; done += length) {
    const Cell found = find_cell(box, first + done);
    length = lesser(count - done, row.extent - found.column);
    const auto walk = [&](uint32_t units, int64_t source_step, int64_t target_step) {
      for (int64_t i = 0; i < length; i++) {
        copy_cell<Unit>(found.source + i * source_step, found.target + i * target_step, cell,
                        units);
      }
    };
    if (cell.extent == 1 && row.source_stride == size && row.target_stride == size) {
      memcpy(at<char>(found.target), at<const char>(found.source), length * size);
    } else if (cell.extent == 1 && row.source_stride == 0 && row.target_stride == size) {
      const Unit value = *at<const Unit>(found.source);
      for (int64_t i = 0; i < length; i++) at<Unit>(found.target)[i] = value;
    } else if (cell.extent == 1) {
      walk(1, row.source_stride, row.target_stride);
    } else if (cell.extent == 3) {
      walk(3, row.source_stride, row.target_stride);
    } else {
      walk(cell.extent, row.source_stride, row.target_stride);
    }
  }
#endif
}

GODALI_HD void copy_tile(const godali_copy& box, uint32_t tile, NoShared&) {
  const uint32_t first = tile * GODALI_COPY_TILE;
  const uint32_t count = lesser<uint32_t>(box.cells - first, GODALI_COPY_TILE);
  if (box.unit == 1) return copy_cells<uint8_t>(box, first, count);
  if (box.unit == 2) return copy_cells<uint16_t>(box, first, count);
  if (box.unit == 4) return copy_cells<uint32_t>(box, first, count);
  if (box.unit == 8) return copy_cells<uint64_t>(box, first, count);
  copy_cells<Quad>(box, first, count);
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(strided_copy, godali::copy_tile, godali_copy, godali::NoShared, godali::kThreads)
