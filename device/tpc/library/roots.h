// Square roots.
#pragma once

#include "base.h"

// 1/sqrt(x) within 1.1e-4. Halving the bits halves the logarithm, which comes within 3.5%; then,
// with e = 1 - x r^2, three terms of the series of r / sqrt(1 - e) cube the error.
static inline float64 __tw_rough_rsqrt(float64 x) {
  const float64 r = (float64)(0x5f375a86u - ((uint64)x >> 1));
  const float64 e = __tw_fms(x * r, r, 1.0f);
  return __tw_fma(r * e, __TW_POLY2(e, 0.5f, 0.375f), r);
}

static inline float64 v_rsqrt_fast_f32(float64 x) {
  const float64 r = __tw_rough_rsqrt(x);
  return __tw_fma(r * 0.5f, __tw_fms(x * r, r, 1.0f), r);
}

static inline float64 v_sqrt_fast_f32(float64 x) {
  const float64 r = __tw_rough_rsqrt(x), root = x * r;
  return __tw_fma(r * 0.5f, __tw_fms(root, root, x), root);
}

// Gives `at_zero` and `at_infinity` there, and NaN for a NaN and below zero.
static inline float64 __tw_ends_of_root(float64 x, float64 root, float64 at_zero,
                                        float64 at_infinity) {
  root = (uint64)x > (uint64)__TW_INFINITY ? __TW_NAN : root;
  root = __tw_bits(x) == __tw_bits(__TW_INFINITY) ? at_infinity : root;
  return __TW_IS_ZERO(x) ? __tw_with_sign(at_zero, x) : root;
}

static inline float64 v_rsqrt_f32(float64 x) {
  return __tw_ends_of_root(x, v_rsqrt_fast_f32(x), __TW_INFINITY, 0.0f);
}

// An even power of two is taken out first, since the remainder of a tiny root would underflow.
static inline float64 v_sqrt_f32(float64 x) {
  const int64 near_one = (__tw_bits(x) & 0x00ffffff) | 0x3f000000;
  const int64 half_exponent = (__tw_bits(x) >> 1) - (near_one >> 1);
  const int64 root = __tw_bits(v_sqrt_fast_f32(__tw_real(near_one))) + half_exponent;
  return __tw_ends_of_root(x, __tw_real(root), 0.0f, __TW_INFINITY);
}
