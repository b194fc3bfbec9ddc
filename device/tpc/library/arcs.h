// The inverses of sine, cosine and tangent.
#pragma once

#include "divide.h"
#include "roots.h"

#define __TW_QUARTER_TURN 1.5707964f
#define __TW_REST_OF_QUARTER_TURN -4.371139e-8f

// So many quarter turns, less `angle` times `factor`.
static inline float64 __tw_turn_back(float quarters, float64 angle, float factor) {
  return __tw_fms(angle, factor, quarters * __TW_REST_OF_QUARTER_TURN) +
         quarters * __TW_QUARTER_TURN;
}

// Up to 1/2 this is asin x. Above, where that gets steep, it is half of acos x, which is
// asin sqrt((1 - x) / 2).
static inline float64 __tw_gentle_asin(float64 x) {
  const float64 z = __TW_ABOVE(x, 0.5f) ? __tw_fms(x, 0.5f, 0.5f) : x * x;
  const float64 s = __TW_ABOVE(x, 0.5f) ? v_sqrt_fast_f32(z) : x;
  return __tw_fma(
      s * z, __TW_POLY5(z, 0.16666754f, 0.07495252f, 0.04547604f, 0.024152093f, 0.042211797f), s);
}

static inline float64 v_asin_cephes_f32(float64 x) {
  const float64 size = __tw_abs(x), arc = __tw_gentle_asin(size);
  const float64 y = __TW_ABOVE(size, 0.5f) ? __tw_turn_back(1.0f, arc, 2.0f) : arc;
  return __TW_ABOVE(size, 1.0f) ? __TW_NAN : __tw_with_sign(y, x);
}

static inline float64 v_acos_cephes_f32(float64 x) {
  const float64 size = __tw_abs(x), arc = __tw_gentle_asin(size);
  float64 y = __TW_ABOVE(x, 0.5f) ? arc * 2.0f : __tw_turn_back(1.0f, __tw_with_sign(arc, x), 1.0f);
  y = __TW_BELOW_MINUS(x, 0.5f) ? __tw_turn_back(2.0f, arc, 2.0f) : y;
  return __TW_ABOVE(size, 1.0f) ? __TW_NAN : y;
}

// Above 1, atan x = pi/2 - atan(1/x).
static inline float64 v_atan_cephes_f32(float64 x) {
  const float64 size = __tw_at_most(__tw_abs(x), 0x1p60f);
  const float64 t = __TW_ABOVE(size, 1.0f) ? v_reciprocal_fast_f32(size) : size, z = t * t;
  const float64 series = __TW_POLY8(z, -0.33333153f, 0.19993769f, -0.14211024f, 0.10665893f,
                                    -0.075519934f, 0.043209426f, -0.01636652f, 2.9203598e-3f);
  const float64 arc = __tw_fma(t * z, series, t);
  const float64 y = __TW_ABOVE(size, 1.0f) ? __tw_turn_back(1.0f, arc, 1.0f) : arc;
  return __tw_keep_nan(x, __tw_with_sign(y, x));
}
