// Metalium's `api/numeric/` headers: numbers held as their bit patterns, for processors that have
// no floating point.
#pragma once

#include <bit>
#include <cstdint>

inline constexpr uint32_t POS_INF_FLOAT32 = 0x7F800000;
inline constexpr uint32_t NEG_INF_FLOAT32 = 0xFF800000;
inline constexpr uint32_t NAN_FLOAT32 = 0x7FFFFFFF;
inline constexpr uint16_t POS_INF_BFLOAT16 = POS_INF_FLOAT32 >> 16;
inline constexpr uint16_t NEG_INF_BFLOAT16 = NEG_INF_FLOAT32 >> 16;
inline constexpr uint16_t NAN_BFLOAT16 = NAN_FLOAT32 >> 16;
inline constexpr int32_t POS_INF_INT32 = INT32_MAX;
inline constexpr int32_t NEG_INF_INT32 = INT32_MIN;

constexpr float bf16_to_fp32(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }
constexpr uint16_t fp32_to_bf16_truncate(float x) { return std::bit_cast<uint32_t>(x) >> 16; }
/// To nearest even.
constexpr uint16_t fp32_to_bf16(float x) {
  return (std::bit_cast<uint32_t>(x) + 0x7FFF + fp32_to_bf16_truncate(x) % 2) >> 16;
}

constexpr bool int32_greater(int32_t a, int32_t b) { return a > b; }
constexpr bool float32_greater(uint32_t a, uint32_t b) {
  return std::bit_cast<float>(a) > std::bit_cast<float>(b);
}
/// A total order, unlike the one above: -0 is below +0, and NaNs lie beyond the infinities.
constexpr bool bfloat16_greater(uint16_t a, uint16_t b) {
  const auto rank = [](uint16_t bits) { return bits < 0x8000 ? bits : 0x7FFF - bits; };
  return rank(a) > rank(b);
}
