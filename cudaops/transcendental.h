// Elementary functions that give the same bits on the CPU and the GPU, as the two maths libraries
// do not. They use only operations that IEEE 754 defines exactly, and are good to about 1e-13.
#pragma once

#include "elements.h"

// For long functions that many places call.
#ifdef __CUDACC__
#define GODALI_CALLED static __device__ __noinline__
#else
#define GODALI_CALLED static __attribute__((noinline, unused))
#endif

namespace godali {
namespace real {

constexpr double kPi = 0x1.921fb54442d18p1, kLn2 = 0x1.62e42fefa39efp-1;
constexpr double kLn10 = 0x1.26bb1bbb55516p1;

GODALI_HD double infinity() { return bits_as<double>(uint64_t(0x7ff) << 52); }
GODALI_HD double not_a_number() { return bits_as<double>(~uint64_t(0) >> 1); }
GODALI_HD double two_to(int exponent) { return bits_as<double>(uint64_t(exponent + 1023) << 52); }
GODALI_HD double nearest(double x) { return (x + 0x1.8p52) - 0x1.8p52; }

// e^x - 1, for |x| up to 0.35.
GODALI_HD double small_expm1(double x) {
  double sum = 1;
  GODALI_UNROLL
  for (int n = 13; n >= 2; n--) sum = 1 + sum * (x * (1.0 / n));
  return x * sum;
}

// This and inline_logarithm have no branches, so that the host can vectorise them.
GODALI_HD double inline_exp(double x) {
  const double bounded = x > -746 ? lesser(x, 746.0) : -746, k = nearest(bounded * (1 / kLn2));
  const double rest = (bounded - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;
  const int half = int(k) >> 1;
  const double power = (1 + small_expm1(rest)) * two_to(half) * two_to(int(k) - half);
  return x == x ? power : x;
}

GODALI_CALLED double exp(double x) { return inline_exp(x); }

GODALI_HD double expm1(double x) { return fabs(x) < 0.35 ? small_expm1(x) : exp(x) - 1; }

// x + x * square / 3 + x * square^2 / 5 ...: atanh with square = x^2, and atan with -x^2.
GODALI_HD double odd_series(double x, double square) {
  double sum = 0;
  GODALI_UNROLL
  for (int n = 23; n >= 3; n -= 2) sum = (sum + 1.0 / n) * square;
  return x + x * sum;
}

// The logarithm, as twos * per_two + (the natural logarithm of the rest) * per_e.
GODALI_HD double inline_logarithm(double x, double per_two, double per_e) {
  const bool tiny = x < 0x1p-1000;
  const uint64_t bits = bits_as<uint64_t>(x * (tiny ? 0x1p100 : 1));
  const int twos = int((bits - 0x3fe6a09e667f3bcd) >> 32) >> 20;  // leaves sqrt(1/2) to sqrt(2)
  const double rest = bits_as<double>(bits - (uint64_t(twos) << 52)), s = (rest - 1) / (rest + 1);
  const double value = (twos - (tiny ? 100.0 : 0)) * per_two + 2 * odd_series(s, s * s) * per_e;
  const double positive = x < infinity() ? value : x, other = x == 0 ? -infinity() : not_a_number();
  return x > 0 ? positive : other;
}

GODALI_CALLED double logarithm(double x, double per_two, double per_e) {
  return inline_logarithm(x, per_two, per_e);
}

GODALI_HD double log(double x) { return logarithm(x, kLn2, 1); }
GODALI_HD double log2(double x) { return logarithm(x, 1, 1 / kLn2); }

GODALI_HD double log10(double x) {
  const double value = logarithm(x, kLn2 / kLn10, 1 / kLn10), whole = nearest(value);
  return whole != 0 && fabs(value - whole) < 4e-16 * fabs(whole) ? whole : value;
}

GODALI_HD double log1p(double x) {
  const double sum = 1 + x;
  return sum == 1 || x == infinity() ? x : log(sum) * (x / (sum - 1));
}

// The sine of x plus quarter turns. Beyond 2^40, x is reduced by the double nearest to 2 pi.
GODALI_CALLED double sine(double x, int quarters) {
  if (!(fabs(x) < 0x1p40)) x = fmod(x, 2 * kPi);
  if (x != x) return x;
  const double k = nearest(x * (2 / kPi));
  const double rest = fma(-k, 0x1.1a62633145c07p-54, fma(-k, kPi / 2, x)), square = rest * rest;
  quarters += int(int64_t(k) & 3);
  double odd = 1, even = 1;
  GODALI_UNROLL
  for (int n = 16; n >= 2; n -= 2) {
    odd = 1 - odd * (square * (1.0 / (n * (n + 1))));
    even = 1 - even * (square * (1.0 / (n * (n - 1))));
  }
  const double value = quarters & 1 ? even : rest * odd;
  return quarters & 2 ? -value : value;
}

GODALI_CALLED double atan2(double y, double x) {
  if (x != x || y != y) return not_a_number();
  const double low = lesser(fabs(x), fabs(y)), high = greater(fabs(x), fabs(y));
  double t = high == 0 ? 0 : low == high ? 1 : low / high, scale = 1;
  // Halving the angle twice brings it within reach of the series.
  for (int n = 0; n < 2 && t > 0.2; n++, scale *= 2) t = t / (1 + sqrt(1 + t * t));
  double angle = scale * odd_series(t, -t * t);
  if (fabs(y) > fabs(x)) angle = kPi / 2 - angle;
  return copysign(bits_as<int64_t>(x) < 0 ? kPi - angle : angle, y);
}

GODALI_CALLED double pow(double x, double y) {
  if (y == 0 || x == 1 || (x == -1 && fabs(y) == infinity())) return 1;
  const bool whole = floor(y) == y;
  if (whole && fabs(y) <= 64 && (y > 0 || (fabs(x) > 1e-4 && fabs(x) < 1e4))) {
    double power = 1;
    for (int n = int(fabs(y)); n > 0; n >>= 1, x *= x) power = n & 1 ? power * x : power;
    return y < 0 ? 1 / power : power;
  }
  if (x < 0 && x > -infinity() && !whole) return not_a_number();
  const double magnitude = y == 0.5 ? sqrt(fabs(x)) : exp(y * log(fabs(x)));
  return whole && floor(y / 2) != y / 2 ? copysign(magnitude, x) : magnitude;
}

GODALI_HD double cbrt(double x) {
  if (x == 0 || !(fabs(x) < infinity())) return x;
  const double root = copysign(exp(log(fabs(x)) / 3), x);
  return root - (root - x / (root * root)) / 3;
}

GODALI_HD double sinh(double x) {
  if (fabs(x) > 20) return copysign(exp(fabs(x) - kLn2), x);
  const double grown = expm1(fabs(x));
  return copysign((grown + grown / (grown + 1)) / 2, x);
}

GODALI_HD double cosh(double x) {
  if (fabs(x) > 20) return exp(fabs(x) - kLn2);
  const double grown = exp(x);
  return (grown + 1 / grown) / 2;
}

GODALI_HD double tanh(double x) {
  const double shrunk = expm1(-2 * fabs(x));
  return copysign(shrunk / (shrunk + 2), x);
}

GODALI_HD double asinh(double x) {
  const double a = fabs(x);
  return copysign(a > 1e9 ? log(a) + kLn2 : log1p(a + a * a / (1 + sqrt(1 + a * a))), x);
}

GODALI_HD double acosh(double x) {
  if (!(x >= 1)) return not_a_number();
  return x > 1e9 ? log(x) + kLn2 : log1p((x - 1) + sqrt((x - 1) * (x + 1)));
}

GODALI_HD double atanh(double x) {
  const double a = fabs(x);
  return a <= 1 ? copysign(log1p(2 * a / (1 - a)) / 2, x) : not_a_number();
}

}  // namespace real
}  // namespace godali
