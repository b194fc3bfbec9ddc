// The hyperbolic functions and the sigmoid.
#pragma once

#include "divide.h"
#include "exp.h"

// With t = e^(2x) - 1, tanh x = t / (t + 2).
static inline float64 v_tanh_fast_abs_in_f32(float64 x, float64 size_of_x) {
  const float64 t = __tw_scaled_expm1(size_of_x * 2.0f, 1.0f);
  const float64 y = __TW_BELOW(size_of_x, 9.0f) ? v_div_fast_f32(t, t + 2.0f) : __tw_splat(1.0f);
  return __tw_with_sign(y, x);
}

static inline float64 v_tanh_fast_f32(float64 x) { return v_tanh_fast_abs_in_f32(x, __tw_abs(x)); }
static inline float64 v_tanh_f32(float64 x) { return __tw_keep_nan(x, v_tanh_fast_f32(x)); }

// With t = e^-|x|, which cannot overflow, it is 1 / (1 + t) above zero and t / (1 + t) below.
static inline float64 v_sigmoid_f32(float64 x) {
  const float64 size = __tw_abs(x);
  const float64 t = __TW_ABOVE(size, 87.33654f) ? __tw_splat(0.0f) : v_exp_fast_f32(-size);
  return __tw_keep_nan(x, v_div_fast_f32(__TW_IS_NEGATIVE(x) ? t : __tw_splat(1.0f), t + 1.0f));
}

// (e^x + sign e^-x) / 2, for an x that is not negative.
static inline float64 __tw_mean_of_exps(float64 x, float sign) {
  const float64 half = __tw_scaled_exp(x, 0.5f);
  const float64 y =
      __tw_fma(v_reciprocal_fast_f32(__tw_at_most(half, 0x1p60f)), sign * 0.25f, half);
  return __TW_ABOVE(x, 89.415985f) ? __TW_INFINITY : y;
}

static inline float64 v_cosh_cephes_f32(float64 x) {
  return __tw_keep_nan(x, __tw_mean_of_exps(__tw_abs(x), 1.0f));
}

// Below 1 the difference would cancel.
static inline float64 v_sinh_cephes_f32(float64 x) {
  const float64 size = __tw_abs(x), z = x * x;
  const float64 series = __TW_POLY4(z, 0.16666667f, 8.333311e-3f, 1.9842635e-4f, 2.783925e-6f);
  const float64 y =
      __TW_BELOW(size, 1.0f) ? __tw_fma(size * z, series, size) : __tw_mean_of_exps(size, -1.0f);
  return __tw_keep_nan(x, __tw_with_sign(y, x));
}
