// What the vector unit's instructions do to one lane, apart from its multiply-add. None of these
// loops or calls, so the compiler makes SIMD code of a loop over the lanes.
#pragma once

#include "tilewright/vector_abi.h"

#include <algorithm>
#include <bit>

namespace tw::tensix::lane {

inline constexpr uint32_t kSign = 0x80000000;
inline constexpr uint32_t kExponent = 0x7F800000;
inline constexpr uint32_t kMantissa = 0x007FFFFF;

constexpr uint32_t maskIf(bool holds) { return holds ? ~0U : 0; }
constexpr uint32_t blend(uint32_t mask, uint32_t inside, uint32_t outside) {
  return (inside & mask) | (outside & ~mask);
}
constexpr uint32_t exponentOf(uint32_t x) { return x >> 23 & 0xFF; }
constexpr bool isNegative(uint32_t x) { return (x & kSign) != 0; }

/// By sign and magnitude, so -0 is below +0, and NaNs lie at both ends.
constexpr bool isBelow(uint32_t a, uint32_t b) {
  const auto rank = [](uint32_t x) { return isNegative(x) ? ~x : x | kSign; };
  return rank(a) < rank(b);
}

/// A negative NaN keeps its sign.
constexpr uint32_t floatAbs(uint32_t x) { return x > (kSign | kExponent) ? x : x & ~kSign; }

constexpr uint32_t shift(uint32_t x, uint32_t by, bool repeatsSign) {
  const uint32_t fill = maskIf(repeatsSign && isNegative(x));
  return isNegative(by) ? ((x ^ fill) >> (-by & 31)) ^ fill : x << (by & 31);
}

/// It wraps round, and leaves infinities and NaNs alone.
constexpr uint32_t addExponent(uint32_t x, uint32_t amount) {
  return exponentOf(x) == 255 ? x : blend(kExponent, x + (amount << 23), x);
}

constexpr uint32_t recode(uint32_t x, bool keepsSign) {
  return isNegative(x) ? -(x & ~kSign) | (keepsSign ? kSign : 0) : x;
}

constexpr uint32_t toFloat(uint32_t x) {
  return (x & kSign) | std::bit_cast<uint32_t>(static_cast<float>(static_cast<int>(x & ~kSign)));
}

constexpr uint32_t toFloat(uint32_t x, uint32_t noise) {
  const uint32_t size = x & ~kSign;
  const uint32_t lost = (1U << std::bit_width(size >> 24)) - 1;
  return (x & kSign) | std::bit_cast<uint32_t>(static_cast<float>((size + (noise & lost)) & ~lost));
}

/// Keeps so many `bits` of the mantissa. A NaN becomes an infinity, and -0 becomes +0.
constexpr uint32_t shorten(uint32_t x, uint32_t threshold, uint32_t bits) {
  const uint32_t unit = 1U << (23 - bits);
  const uint32_t rounded = (x & -unit) + ((x << bits & kMantissa) >= threshold ? unit : 0);
  return exponentOf(x) == 0 ? 0 : (exponentOf(x) == 255 ? x & ~kMantissa : rounded);
}

/// The sign of `x` with a magnitude of at most `limit`. A limit of 8 or 16 bits is unsigned.
constexpr uint32_t saturate(uint32_t x, uint32_t magnitude, uint32_t limit) {
  const bool hasSign = limit == INT8_MAX || limit == INT16_MAX;
  return std::min(magnitude, limit) | (hasSign && magnitude != 0 ? x & kSign : 0);
}

constexpr uint32_t toInteger(uint32_t x, uint32_t threshold, uint32_t limit) {
  const auto size = std::bit_cast<float>(std::min(x & ~kSign, std::bit_cast<uint32_t>(0x1p16F)));
  const auto whole = static_cast<int32_t>(size);
  const auto rest = static_cast<int32_t>((size - static_cast<float>(whole)) * 0x1p23F);
  return saturate(x, size < 0.5F ? 0 : whole + (static_cast<uint32_t>(rest) >= threshold), limit);
}

constexpr uint32_t descale(uint32_t x, uint32_t threshold, uint32_t by, uint32_t limit) {
  const uint32_t size = x & ~kSign;
  const uint32_t rest = size << 1 << (~by & 31) >> 9;
  return saturate(x, (size >> (by & 31)) + (rest >= threshold), limit);
}

constexpr uint32_t multiply23(uint32_t a, uint32_t b, bool upper) {
  return (uint64_t{a & kMantissa} * (b & kMantissa) >> (upper ? 23 : 0)) & kMantissa;
}

/// To 7 bits: the reciprocal of the middle of the range that the first 7 bits of `x` leave open.
constexpr uint32_t estimateReciprocal(uint32_t x) {
  const auto middle = static_cast<float>(static_cast<int32_t>(257 + (x >> 15 & 0xFE)));
  const auto significand = static_cast<int32_t>((0x1p17F / middle + 1) / 2);
  const uint32_t estimate = ((252 - exponentOf(x)) << 23) + (significand << 16);
  return (x & kSign) | (exponentOf(x) == 0 ? kExponent : (exponentOf(x) > 252 ? 0 : estimate));
}

/// A coefficient of 8 bits has a sign, a negated exponent and 4 bits of mantissa; all ones is zero.
constexpr uint32_t decode8(uint32_t x) {
  const uint32_t value = (x & 0x80) << 24 | (127 - (x >> 4 & 7)) << 23 | (x & 0xF) << 19;
  return (x & 0xFF) == 0xFF ? 0 : value;
}

/// One of 16 bits is like a float16, but its exponent 0 is ordinary, and 31 makes it zero.
constexpr uint32_t decode16(uint32_t x) {
  const uint32_t bias = (x >> 10 & 31) == 31 ? -31U : 112;
  return (x & 0x8000) << 16 | (((x & 0x7FFF) << 13) + (bias << 23));
}

/// Mixes the bits of a number well. The chip's own generator is another.
constexpr uint32_t noise(uint32_t x) {
  for (const uint32_t odd : {0x9E3779B1U, 0x85EBCA77U, 0xC2B2AE3DU})
    x = (x ^ x >> 15) * odd;
  return x ^ x >> 16;
}

} // namespace tw::tensix::lane
