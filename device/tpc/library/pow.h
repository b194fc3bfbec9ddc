// x^y as 2^(y log2 x). An error in the logarithm is multiplied by y, so the exact form carries the
// logarithm and the product as sums of two floats, `v1` and a much smaller `v2`.
#pragma once

#include "divide.h"
#include "exp.h"
#include "log.h"

static inline float64 v_pow_fast_f32(float64 x, float64 y) {
  return v_pow2_fast_f32(y * v_log2_fast_f32(x));
}

// The sum and what its rounding lost. `large` is 0, or has at least the exponent of `small`.
static inline float128 __tw_exact_sum(float64 large, float64 small) {
  float128 sum;
  sum.v1 = large + small;
  sum.v2 = (large - sum.v1) + small;
  return sum;
}

// With s = (m - 1) / (m + 1), log2 m = (2 / ln 2) (s + s^3 / 3 + ...).
static inline float128 __tw_long_log2(float64 x) {
  const float factor = 2.88539f, rest_of_factor = 3.851926e-8f;
  const int64 exponent = __tw_nearest_exponent(x);
  const float64 m = __tw_without(x, exponent), f = m - 1.0f;
  const float128 divisor = __tw_exact_sum(1.0f, m);
  const float64 r = v_reciprocal_fast_f32(divisor.v1), s = f * r, z = s * s;
  const float64 rest_of_s = __tw_fms(s, divisor.v2, __tw_fms(s, divisor.v1, f)) * r;

  const float64 head = s * factor;
  float64 tail = __tw_fma(s, rest_of_factor, __tw_fma(s, factor, -head));
  tail = __tw_fma(rest_of_s, __TW_POLY2(z, factor, factor), tail);
  tail = __tw_fma(s * z, __TW_POLY4(z, 0.9617967f, 0.5770788f, 0.41192722f, 0.336492f), tail);
  const float128 sum = __tw_exact_sum(v_convert_i32_to_f32_b(exponent >> 23), head);
  return __tw_exact_sum(sum.v1, sum.v2 + tail);
}

// For an x that is not negative, and a y that is not zero.
static inline float64 __tw_pow_of_size(float64 x, float64 y) {
  y = __tw_with_sign(__tw_at_most(__tw_abs(y), 0x1p64f), y);
  const float128 logarithm = __tw_long_log2(x);
  float64 power = y * logarithm.v1;
  const float64 rest = __tw_fma(y, logarithm.v2, __tw_fma(y, logarithm.v1, -power));
  const float64 rounded = power + __TW_ROUNDER;
  const float64 r = (power - (rounded - __TW_ROUNDER)) + rest;
  float64 result = __tw_times_pow2(__tw_pow2_near_one(r), rounded);

  // The bits of zero and of infinity give a logarithm that is too small, but has the right sign.
  const uint64 past_least = (uint64)x - 0x00800000u;
  power = past_least >= 0x7f000000u ? __tw_with_sign(256.0f, power) : power;
  result = __TW_ABOVE(power, 128.0f) ? __TW_INFINITY : __tw_at_most(result, __TW_INFINITY);
  return __TW_BELOW_MINUS(power, 126.0f) ? __tw_splat(0.0f) : result;
}

// The special cases are those of C's `powf`.
static inline float64 v_pow_f32(float64 x, float64 y) {
  float64 result = __tw_pow_of_size(__tw_abs(x), y);
  const float64 count = __tw_at_most(__tw_abs(y), 0x1p24f); // All floats from there on are even.
  const int64 whole = v_convert_f32_to_i32_b(count);
  const float64 if_whole = __tw_with_sign(result, (float64)((uint64)x & (uint64)whole << 31));
  const uint64 past_minus_least = (uint64)x - 0x80800000u;
  result = past_minus_least < 0x7f000000u ? __TW_NAN : result;
  result = __tw_bits(v_convert_i32_to_f32_b(whole)) == __tw_bits(count) ? if_whole : result;
  result = __tw_keep_nan(x, __tw_keep_nan(y, result));
  result = __tw_bits(x) == __tw_bits(1.0f) ? x : result;
  return __TW_IS_ZERO(y) ? __tw_splat(1.0f) : result;
}
