// Random numbers for each element, as pure functions of a key and the element's index.
#pragma once

#include "transcendental.h"

namespace godali {

struct Draw {
  uint32_t first, second;
};

// Half of the output of Philox4x32-10.
GODALI_HD Draw philox(uint64_t key, uint32_t index, uint32_t attempt) {
  uint32_t c0 = index, c1 = attempt, c2 = 0, c3 = 0, k0 = key, k1 = key >> 32;
  GODALI_UNROLL
  for (int round = 0; round < 10; round++) {
    const uint64_t p0 = uint64_t(0xD2511F53) * c0, p1 = uint64_t(0xCD9E8D57) * c2;
    c0 = uint32_t(p1 >> 32) ^ c1 ^ k0, c1 = uint32_t(p1);
    c2 = uint32_t(p0 >> 32) ^ c3 ^ k1, c3 = uint32_t(p0);
    k0 += 0x9E3779B9, k1 += 0xBB67AE85;
  }
  return {c0, c1};
}

// From 0 up to, but without, 1.
GODALI_HD float unit_float(uint32_t bits) { return float(int(bits >> 8)) * 0x1p-24f; }

GODALI_HD float draw_uniform(uint64_t key, uint32_t index) {
  return unit_float(philox(key, index, 0).first);
}

// The method of Box and Muller, without branches or library calls so that it is vectorised.
GODALI_HD float draw_normal(uint64_t key, uint32_t index) {
  const Draw draw = philox(key, index, 0);
  const int32_t bits = bits_as<int32_t>((float(int(draw.first >> 1)) + 0.5f) * 0x1p-31f);
  const int32_t twos = (bits - 0x3f3504f3) >> 23;
  const float rest = bits_as<float>(bits - twos * (1 << 23)), s = (rest - 1) / (rest + 1);
  const float t = s * s, series = 1 + t * (1 / 3.f + t * (1 / 5.f + t * (1 / 7.f)));
  const float radius_squared = -2 * (float(twos) * float(real::kLn2) + 2 * s * series);
  float inverse = bits_as<float>(0x5f3759df - (bits_as<uint32_t>(fabsf(radius_squared)) >> 1));
  GODALI_UNROLL
  for (int step = 0; step < 3; step++) inverse *= 1.5f - 0.5f * radius_squared * inverse * inverse;
  // Half a turn gives every value of the sine.
  const float angle = (unit_float(draw.second) - 0.5f) * float(real::kPi);
  float sine = 1;
  GODALI_UNROLL
  for (int n = 10; n >= 2; n -= 2) sine = 1 - sine * (angle * angle * (1.0f / (n * (n + 1))));
  return radius_squared * inverse * angle * sine;
}

GODALI_HD double log_factorial(double k) {
  double x = k + 1, product = 1;
  for (; x < 8; x++) product *= x;
  const double stirling = (1 / 12.0 - (1 / 360.0 - 1 / (1260 * x * x)) / (x * x)) / x;
  return (x - 0.5) * real::log(x) - x + 0.9189385332046727 + stirling - real::log(product);
}

// Small means invert the distribution. Others use the transformed rejection of Hörmann (1993).
GODALI_CALLED float draw_poisson(uint64_t key, uint32_t index, float mean) {
  // Beyond this the spread is below a float's precision.
  if (!(mean > 0 && mean < 1e14f)) return mean > 0 ? mean : 0;
  if (mean < 10) {
    double left = (philox(key, index, 0).first + 0.5) * 0x1p-32, chance = real::exp(-mean);
    int k = 0;
    for (; left > chance && k < 100; chance *= double(mean) / ++k) left -= chance;
    return k;
  }
  const double b = 0.931 + 2.53 * sqrt(double(mean)), a = -0.059 + 0.02483 * b;
  for (uint32_t attempt = 0; attempt < 64; attempt++) {
    const Draw draw = philox(key, index, attempt);
    const double u = (draw.first + 0.5) * 0x1p-32 - 0.5, v = (draw.second + 0.5) * 0x1p-32;
    const double edge = 0.5 - fabs(u), k = floor((2 * a / edge + b) * u + mean + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (edge < 0.013 && v > edge)) continue;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (real::log(height) <= k * real::log(mean) - mean - log_factorial(k)) return k;
  }
  return mean;
}

}  // namespace godali
