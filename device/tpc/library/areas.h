// The inverses of the hyperbolic functions. Each is ln(1 + u), with a u that cancels nothing.
#pragma once

#include "divide.h"
#include "log.h"
#include "roots.h"

// ln(1 + u); but ln 2x for a large x, whose square would overflow.
static inline float64 __tw_area(float64 x, float64 u) {
  const float64 y = __tw_log1p(__TW_ABOVE(x, 0x1p60f) ? x * 0x1p-30f : u);
  const float64 area = __TW_ABOVE(x, 0x1p60f) ? y + 21.487562f : y; // 31 ln 2.
  return __TW_BELOW(x, __TW_INFINITY) ? area : x;
}

static inline float64 v_asinh_f32(float64 x) {
  const float64 size = __tw_abs(x), z = x * x;
  const float64 u = size + v_div_fast_f32(z, v_sqrt_fast_f32(z + 1.0f) + 1.0f);
  return __tw_with_sign(__tw_area(size, u), x);
}

static inline float64 v_acosh_f32(float64 x) {
  const float64 t = x - 1.0f;
  const float64 y = __tw_area(x, t + v_sqrt_fast_f32(__tw_fma(t, t, t * 2.0f)));
  return __TW_BELOW(x, 1.0f) ? __TW_NAN : y;
}

static inline float64 v_atanh_f32(float64 x) {
  const float64 size = __tw_abs(x);
  const float64 y = __tw_log1p(v_div_fast_f32(size * 2.0f, 1.0f - size)) * 0.5f;
  const float64 area = __tw_with_sign(__TW_BELOW(size, 1.0f) ? y : __TW_INFINITY, x);
  return __TW_ABOVE(size, 1.0f) ? __TW_NAN : area;
}
