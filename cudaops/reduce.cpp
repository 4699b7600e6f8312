// Reduces one dimension. The order of the additions follows from the descriptor alone.
#include "reduce.h"

#include <limits>

#include "elements.h"

namespace godali {
namespace {

constexpr int kLanes = GODALI_REDUCE_LANES, kSteps = GODALI_REDUCE_STEPS;
// The numbers of tensor.DType that ElementType lacks.
constexpr int kUint64 = 3, kInt64 = 7;

union Totals {
  uint64_t whole[kLanes];
  double real[kLanes];
};

template <int Reduction, class Total>
struct Fold {
  using Limits = std::numeric_limits<Total>;

  static GODALI_HD Total neutral() {
    if (Reduction == GODALI_MINIMUM)
      return Limits::has_infinity ? Limits::infinity() : Limits::max();
    if (Reduction == GODALI_MAXIMUM)
      return Limits::has_infinity ? Total(0) - Limits::infinity() : Limits::min();
    return 0;
  }

  // Extremes pass over NaN.
  static GODALI_HD Total join(Total total, Total value) {
    if (Reduction == GODALI_MINIMUM) return lesser(value, total);
    if (Reduction == GODALI_MAXIMUM) return greater(total, value);
    return total + value;
  }

  static GODALI_HD Total add(Total total, Total value) {
    return join(total, Reduction == GODALI_SUM_OF_SQUARES ? value * value : value);
  }
};

template <int Reduction, class T, class Total>
GODALI_HD void reduce_as(const godali_reduce& r, uint32_t tile, Total* totals) {
  using F = Fold<Reduction, Total>;
  const uint32_t width = r.width, rows = kLanes / width, inner = r.inner, length = r.length;
  const uint32_t segment = tile % r.segments, first = tile / r.segments * width;
  const uint32_t start = segment * rows * kSteps, end = lesser(start + rows * kSteps, length);
  const uint32_t results = lesser(width, r.results - first);
  const auto column = [&](uint32_t result) {
    return at<const T>(r.source) + (result / inner * length * inner + result % inner);
  };
#ifndef __CUDACC__
  // Where neighbouring lanes read neighbouring elements, the host takes each step for all at once.
  if (width == inner || (rows == 1 && first % inner + results <= inner)) {
    for (int lane = 0; lane < kLanes; lane++) totals[lane] = F::neutral();
    for (uint32_t row = start; row < end; row += rows) {
      const T* __restrict from = column(first) + row * inner;
      const int lanes = lesser(rows, end - row) * results;
      for (int lane = 0; lane < lanes; lane++) totals[lane] = F::add(totals[lane], from[lane]);
    }
  } else
#endif
    each_thread<kLanes>([&](uint32_t lane) {
      Total total = F::neutral();
      if (lane % width < results && lane / width < rows) {
        const T* from = column(first + lane % width);
        for (uint32_t row = start + lane / width; row < end; row += rows)
          total = F::add(total, from[row * inner]);
      }
      totals[lane] = total;
    });
  for (uint32_t left = lesser(rows, end - start); left > 1; left = (left + 1) / 2) {
    const uint32_t distance = (left + 1) / 2 * width;
    each_index<kLanes>(left / 2 * width, [&](int lane) {
      totals[lane] = F::join(totals[lane], totals[lane + distance]);
    });
  }
  each_index<kLanes>(results, [&](int lane) {
    const uint32_t result = first + lane;
    at<Total>(r.target)[(result / inner * r.segments + segment) * inner + result % inner] =
        totals[lane];
  });
}

// Sums of integers are unsigned, so that they wrap.
template <class T, class Sum, class Extreme>
GODALI_HD void reduce_type(const godali_reduce& r, uint32_t tile, Totals& totals) {
  if (r.reduction == GODALI_SUM_OF_SQUARES)
    return reduce_as<GODALI_SUM_OF_SQUARES, T>(r, tile, totals.real);
  if (r.reduction == GODALI_SUM)
    return reduce_as<GODALI_SUM, T>(r, tile, reinterpret_cast<Sum*>(&totals));
  if (r.reduction == GODALI_MINIMUM)
    return reduce_as<GODALI_MINIMUM, T>(r, tile, reinterpret_cast<Extreme*>(&totals));
  reduce_as<GODALI_MAXIMUM, T>(r, tile, reinterpret_cast<Extreme*>(&totals));
}

GODALI_HD void reduce_tile(const godali_reduce& r, uint32_t tile, Totals& totals) {
  if (r.source_type == kUint8) return reduce_type<uint8_t, uint64_t, int64_t>(r, tile, totals);
  if (r.source_type == kInt64) return reduce_type<int64_t, uint64_t, int64_t>(r, tile, totals);
  if (r.source_type == kUint64) return reduce_type<uint64_t, uint64_t, uint64_t>(r, tile, totals);
  if (r.source_type == kInt32) return reduce_type<int32_t, uint64_t, int64_t>(r, tile, totals);
  if (r.source_type == kFloat32) return reduce_type<float, double, double>(r, tile, totals);
  reduce_type<double, double, double>(r, tile, totals);
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(reduce, godali::reduce_tile, godali_reduce, godali::Totals, godali::kLanes)
