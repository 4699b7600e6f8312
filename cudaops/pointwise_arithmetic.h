// What the pointwise machine's instructions do to one element.
#pragma once

#include <type_traits>

#include "pointwise.h"
#include "transcendental.h"

namespace godali {

// A register's word holds a float in its low bits, and an integer extended to its full width.
template <class T, class Word>
GODALI_HD T from_word(Word word) {
  if constexpr (std::is_same_v<T, float>) {
    return bits_as<float>(uint32_t(word));
  } else {
    return bits_as<T>(word);
  }
}

template <class Word, class T>
GODALI_HD Word to_word(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return bits_as<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(value);
  } else {
    return Word(value);
  }
}

// Rounds halves away from zero and saturates. NaN becomes 0.
template <class Integer, class Real>
GODALI_HD Integer round_saturating(Real value, Integer low, Integer high) {
  constexpr Real epsilon = sizeof(Real) == 4 ? 0x1p-24 : 0x1p-53;
  constexpr Real top = Real(uint64_t(1) << (8 * sizeof(Integer) - 2)) * (Integer(-1) < 1 ? 2 : 4);
  const Real rounded = value + copysign(Real(0.5) - epsilon / 2, value);
  Real safe = rounded > Real(low) ? rounded : Real(low);
  safe = safe < top - top * epsilon ? safe : top - top * epsilon;
  const Integer overflow = Integer(0) - Integer(rounded >= top);
  const Integer is_number = Integer(0) - Integer(value == value);
  return lesser<Integer>(Integer(safe) | (overflow & high), high) & is_number;
}

// Integers divide towards zero, and give 0 where a processor would trap.
template <class T>
GODALI_CALLED T divide_integers(T x, T y) {
  if (y == 0) return 0;
  return std::is_signed_v<T> && y == T(-1) ? T(0 - std::make_unsigned_t<T>(x)) : x / y;
}

template <class T>
GODALI_CALLED T integer_power(T x, T y) {
  if (y < 1) return y == 0;
  std::make_unsigned_t<T> power = 1, square = x;
  for (; y > 0; y >>= 1, square *= square) power = y & 1 ? power * square : power;
  return power;
}

// The functions of one argument ignore y.
GODALI_CALLED double elementary(int op, double x, double y) {
  switch (op) {
    case GODALI_OP_POW:
      return real::pow(x, y);
    case GODALI_OP_ATAN2:
      return real::atan2(x, y);
    case GODALI_OP_CBRT:
      return real::cbrt(x);
    case GODALI_OP_EXP:
      return real::exp(x);
    case GODALI_OP_LOG:
      return real::log(x);
    case GODALI_OP_LOG2:
      return real::log2(x);
    case GODALI_OP_LOG10:
      return real::log10(x);
    case GODALI_OP_SIN:
      return real::sine(x, 0);
    case GODALI_OP_COS:
      return real::sine(x, 1);
    case GODALI_OP_TAN:
      return real::sine(x, 0) / real::sine(x, 1);
    case GODALI_OP_ASIN:
      return real::atan2(x, sqrt((1 - x) * (1 + x)));
    case GODALI_OP_ACOS:
      return real::atan2(sqrt((1 - x) * (1 + x)), x);
    case GODALI_OP_ATAN:
      return real::atan2(x, 1);
    case GODALI_OP_SINH:
      return real::sinh(x);
    case GODALI_OP_COSH:
      return real::cosh(x);
    case GODALI_OP_TANH:
      return real::tanh(x);
    case GODALI_OP_ASINH:
      return real::asinh(x);
    case GODALI_OP_ACOSH:
      return real::acosh(x);
    default:
      return real::atanh(x);
  }
}

}  // namespace godali
