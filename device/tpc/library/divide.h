// Reciprocals, quotients and remainders.
#pragma once

#include "base.h"

// A float's bits are nearly its logarithm, so subtracting them from a constant gives 1/x within
// 5.1%. With e = 1 - x r, the step r (1 + e + e^2) cubes that error, and r (1 + e) squares it.
static inline float64 v_reciprocal_fast_f32(float64 x) {
  float64 r = (float64)(0x7ef311c7u - (uint64)x);
  const float64 e = __tw_fms(x, r, 1.0f);
  r = __tw_fma(r, __tw_fma(e, e, e), r);
  return __tw_fma(r, __tw_fms(x, r, 1.0f), r);
}

static inline float64 v_reciprocal_f32(float64 x) {
  const float64 size = __tw_abs(x), significand = __tw_significand(x);
  const int64 exponent = __tw_bits(size) - __tw_bits(significand);
  float64 r = __tw_real(__tw_bits(v_reciprocal_fast_f32(significand)) - exponent);
  r = __TW_ABOVE(size, 0x1p126f) ? __tw_splat(0.0f) : r;
  r = __TW_IS_ZERO(x) ? __TW_INFINITY : r;
  return __tw_keep_nan(x, __tw_with_sign(r, x));
}

// The remainder of the first quotient is exact, and corrects it.
static inline float64 v_div_fast_f32(float64 x, float64 y) {
  const float64 r = v_reciprocal_fast_f32(y), quotient = x * r;
  return __tw_fma(__tw_fms(quotient, y, x), r, quotient);
}

static inline float s_div_fast_f32(float x, float y, float reciprocal_of_y) {
  const float quotient = x * reciprocal_of_y;
  return s_f32_mac(s_f32_mac(quotient, y, x, SW_NEG), reciprocal_of_y, quotient);
}

static inline float64 v_div_f32(float64 x, float64 y) { return x / y; }

// Takes the nearest multiple of `divisor` from rest * 2^(exponent >> 23), exactly. The quotient
// must stay below 2^22.
static inline float64 __tw_shift_and_reduce(float64 rest, int64 exponent, float64 divisor) {
  rest = rest * __tw_real(exponent + __tw_bits(1.0f));
  const float64 rounded = __tw_fma(rest, v_reciprocal_fast_f32(divisor), __TW_ROUNDER);
  return __tw_fms(rounded - __TW_ROUNDER, divisor, rest);
}

// Long division of the significands, in two steps of up to 21 bits.
static inline float64 v_mod_f32(float64 x, float64 y) {
  const int step = 21 << 23;
  const float64 divisor = __tw_significand(y);
  const int64 scale = __tw_bits(y) & 0x7f800000, gap = (__tw_bits(x) & 0x7f800000) - scale;
  const int64 first = v_i32_min_b(gap, step);
  float64 rest = __tw_shift_and_reduce(__tw_significand(x), first, divisor);
  rest = __tw_shift_and_reduce(rest, gap - first, divisor);
  rest = __TW_BELOW_MINUS(rest, 0.0f) ? rest + divisor : rest;
  rest = gap < 0 ? x : __tw_with_sign(rest * __tw_real(scale), x);
  rest = gap > 2 * step ? __TW_NAN : rest;
  rest = scale == 0 ? __TW_NAN : rest;
  return __TW_BELOW(__tw_abs(x), __TW_INFINITY) ? __tw_keep_nan(y, rest) : __TW_NAN;
}
