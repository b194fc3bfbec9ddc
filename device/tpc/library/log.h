// Logarithms. Each writes its argument as 2^n m, with m between sqrt(1/2) and sqrt(2).
#pragma once

#include "base.h"

// n, in the place of the exponent field.
static inline int64 __tw_nearest_exponent(float64 x) {
  return (int64)(((uint64)x - (uint64)__tw_bits(0.70710677f)) & 0xff800000u);
}

static inline float64 __tw_without(float64 x, int64 exponent) {
  return (float64)((uint64)x - (uint64)exponent);
}

// ln(1 + f), where 1 + f is such an m.
static inline float64 __tw_log_near_one(float64 f) {
  const float64 series = __TW_POLY8(f, -0.4999999f, 0.33333948f, -0.2500178f, 0.19962141f,
                                    -0.16570207f, 0.1491722f, -0.14308624f, 0.08737377f);
  return __tw_fma(f * f, series, f);
}

static inline float64 __tw_log_from_parts(int64 exponent, float64 f) {
  return __tw_fma(v_convert_i32_to_f32_b(exponent), 0.6931472f * 0x1p-23f, __tw_log_near_one(f));
}

// ln(1 + x) for x from 0 to 2^120. It forms m - 1 from x, and so keeps the bits that 1 + x loses.
static inline float64 __tw_log1p(float64 x) {
  const int64 exponent = __tw_nearest_exponent(x + 1.0f);
  const float64 scale = __tw_without(1.0f, exponent);
  return __tw_log_from_parts(exponent, __tw_fma(x, scale, scale - 1.0f));
}

static inline float64 v_log_fast_f32(float64 x) {
  const int64 exponent = __tw_nearest_exponent(x);
  return __tw_log_from_parts(exponent, __tw_without(x, exponent) - 1.0f);
}

static inline float64 v_log2_fast_f32(float64 x) {
  const int64 exponent = __tw_nearest_exponent(x);
  return __tw_fma(__tw_log_near_one(__tw_without(x, exponent) - 1.0f), 1.442695f,
                  v_convert_i32_to_f32_b(exponent >> 23));
}

static inline float64 __tw_ends_of_log(float64 x, float64 y) {
  y = (uint64)x > (uint64)__TW_INFINITY ? __TW_NAN : y;
  y = __tw_bits(x) == __tw_bits(__TW_INFINITY) ? x : y;
  return __TW_IS_ZERO(x) ? -__TW_INFINITY : y;
}

static inline float64 v_log_f32(float64 x) { return __tw_ends_of_log(x, v_log_fast_f32(x)); }
static inline float64 v_log2_f32(float64 x) { return __tw_ends_of_log(x, v_log2_fast_f32(x)); }
static inline float64 log_f32(float64 x) { return v_log_f32(x); }
