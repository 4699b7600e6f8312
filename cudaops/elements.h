// Element types, and conversions from float that give the same bits on the CPU and the GPU.
#pragma once

#include "kernel.h"

namespace godali {

// The numbers of tensor.DType.
enum ElementType : int32_t {
  kUint8 = 0,
  kUint16 = 1,
  kInt8 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kFloat16 = 8,
  kFloat32 = 9,
  kBFloat16 = 64,
};

struct Half {
  uint16_t bits;
};

struct BFloat16 {
  uint16_t bits;
};

template <class To, class From>
GODALI_HD To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Clamps in two instructions on either device. NaN becomes low.
GODALI_HD float saturate(float value, float low, float high) {
#ifdef __CUDACC__
  return fminf(fmaxf(value, low), high);
#else
  value = value > low ? value : low;
  return value < high ? value : high;
#endif
}

// Adding this to a number below 2^22 leaves no bits for a fraction.
constexpr float kRounder = 0x1.8p23f;
// Adding this and truncating rounds halves up. 0.5 itself would carry the number just below a half.
constexpr float kAlmostHalf = 0x1.fffffep-2f;

GODALI_HD float round_to_even(float value) { return (value + kRounder) - kRounder; }

// The devices make different NaNs, so results that may hold one go through this.
GODALI_HD float canonical(float value) {
  return value == value ? value : bits_as<float>(0x7fffffffu);
}

template <class T>
GODALI_HD float to_float(T value) {
  return float(value);
}

GODALI_HD float to_float(BFloat16 value) { return bits_as<float>(uint32_t(value.bits) << 16); }

GODALI_HD float to_float(Half value) {
  const uint32_t magnitude = value.bits & 0x7fff, sign = uint32_t(value.bits & 0x8000) << 16;
  uint32_t bits = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
  if (magnitude < 0x400) bits = bits_as<uint32_t>(float(magnitude) * 0x1p-24f);
  return bits_as<float>(bits | sign);
}

// Integers saturate and round halves away from zero, and NaN becomes 0.
template <class T>
GODALI_HD void store(T& to, float value) {
  static_assert(sizeof(T) <= 2, "the limits of wider types are not floats");
  constexpr float range = 1 << (8 * sizeof(T)), low = T(-1) < T(1) ? -range / 2 : 0;
  value = saturate(low < 0 && value != value ? 0.0f : value, low, low + range - 1);
  to = T(int(value + (value < 0 ? -kAlmostHalf : kAlmostHalf)));
}

GODALI_HD void store(float& to, float value) { to = value; }

// Floating-point types round to the nearest, ties to even. A NaN must be canonical.
GODALI_HD void store(BFloat16& to, float value) {
  const uint32_t bits = bits_as<uint32_t>(value);
  to.bits = value == value ? (bits + 0x7fff + (bits >> 16 & 1)) >> 16 : 0x7fff;
}

GODALI_HD void store(Half& to, float value) {
#ifdef __CUDACC__
  uint16_t rounded;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(rounded) : "f"(value));
#else
  const uint32_t bits = bits_as<uint32_t>(value), magnitude = bits & 0x7fffffff;
  uint32_t rounded = (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // The last bit of 0.5f is worth that of a subnormal half, so the addition does the rounding.
  if (magnitude < 113u << 23) rounded = bits_as<uint32_t>(fabsf(value) + 0.5f) & 0x7ff;
  rounded = magnitude > 0x7f800000 ? 0x7fff : lesser(rounded, 0x7c00u) | (bits >> 16 & 0x8000);
#endif
  to.bits = rounded;
}

template <class T>
constexpr ElementType kTypeOf = kFloat32;
template <>
inline constexpr ElementType kTypeOf<uint8_t> = kUint8;
template <>
inline constexpr ElementType kTypeOf<uint16_t> = kUint16;
template <>
inline constexpr ElementType kTypeOf<int8_t> = kInt8;
template <>
inline constexpr ElementType kTypeOf<int16_t> = kInt16;
template <>
inline constexpr ElementType kTypeOf<int32_t> = kInt32;
template <>
inline constexpr ElementType kTypeOf<Half> = kFloat16;
template <>
inline constexpr ElementType kTypeOf<BFloat16> = kBFloat16;

// Calls work with the address as a pointer to whichever of the listed types `type` names.
template <class T, class... Others, class Work>
GODALI_HD void as_type(int32_t type, uint64_t address, Work work) {
  if constexpr (sizeof...(Others) > 0) {
    if (type != kTypeOf<T>) return as_type<Others...>(type, address, work);
  }
  work(at<T>(address));
}

}  // namespace godali
