// Exponentials. Each splits off a power of two, 2^n, and approximates what is left near 1.
#pragma once

#include "base.h"

// `rounded` is n + __TW_ROUNDER.
static inline float64 __tw_times_pow2(float64 x, float64 rounded) {
  return (float64)((uint64)x + ((uint64)rounded << 23));
}

static inline float64 __tw_count_ln2(float64 x) { return __tw_fma(x, 1.442695f, __TW_ROUNDER); }

// x - n ln 2. The first part of ln 2 is short, so that its product with n is exact.
static inline float64 __tw_past_ln2(float64 x, float64 rounded) {
  const float64 n = rounded - __TW_ROUNDER;
  return __tw_fms(n, 1.4286068e-6f, __tw_fms(n, 0x1.62e4p-1f, x));
}

// e^x times a power of two, which is applied first so that the product may be up to the largest.
static inline float64 __tw_scaled_exp(float64 x, float scale) {
  const float64 rounded = __tw_count_ln2(x), r = __tw_past_ln2(x, rounded);
  const float64 near_one =
      __TW_POLY7(r, scale, scale, scale * 0.49999994f, scale * 0.16666521f, scale * 0.041668266f,
                 scale * 8.368676e-3f, scale * 1.3820743e-3f);
  return __tw_times_pow2(near_one, rounded);
}

// Likewise (e^x - 1) times `scale`, as 2^n (e^r - 1) + (2^n - 1), which cancels nothing near 0.
static inline float64 __tw_scaled_expm1(float64 x, float scale) {
  const float64 rounded = __tw_count_ln2(x), r = __tw_past_ln2(x, rounded);
  const float64 series =
      __TW_POLY6(r, 0.5f, 0.16666666f, 0.041666493f, 8.333544e-3f, 1.3932327e-3f, 1.9763333e-4f);
  const float64 power = __tw_times_pow2(scale, rounded);
  return __tw_fma(power, __tw_fma(r * r, series, r), power - scale);
}

static inline float64 v_exp_fast_f32(float64 x) { return __tw_scaled_exp(x, 1.0f); }

// The limits are the last floats whose results are normal numbers.
static inline float64 v_exp_f32(float64 x) {
  float64 y = v_exp_fast_f32(x);
  y = __TW_BELOW_MINUS(x, 87.33654f) ? __tw_splat(0.0f) : y;
  return __tw_keep_nan(x, __TW_ABOVE(x, 88.72283f) ? __TW_INFINITY : y);
}

static inline float64 v_exp_cephes_fast_f32(float64 x) { return v_exp_fast_f32(x); }
static inline float64 v_exp_cephes_f32(float64 x) { return v_exp_f32(x); }
static inline float64 exp_f32(float64 x) { return v_exp_f32(x); }

static inline float64 v_expm1_f32(float64 x) {
  float64 y = __tw_scaled_expm1(x, 0.5f) * 2.0f;
  y = __TW_BELOW(__tw_abs(x), 0x1p-25f) ? x : y;
  y = __TW_BELOW_MINUS(x, 18.0f) ? __tw_splat(-1.0f) : y;
  return __tw_keep_nan(x, __TW_ABOVE(x, 88.72283f) ? __TW_INFINITY : y);
}

// 2^r for r from -1/2 to 1/2.
static inline float64 __tw_pow2_near_one(float64 r) {
  return __TW_POLY7(r, 1.0f, 0.6931472f, 0.24022648f, 0.055503596f, 9.6185e-3f, 1.3390976e-3f,
                    1.5328944e-4f);
}

static inline float64 v_pow2_fast_f32(float64 x) {
  const float64 rounded = x + __TW_ROUNDER;
  return __tw_times_pow2(__tw_pow2_near_one(x - (rounded - __TW_ROUNDER)), rounded);
}

static inline float64 v_pow2_f32(float64 x) {
  const float64 y = __TW_BELOW_MINUS(x, 126.0f) ? __tw_splat(0.0f) : v_pow2_fast_f32(x);
  return __tw_keep_nan(x, __TW_BELOW(x, 128.0f) ? y : __TW_INFINITY);
}
