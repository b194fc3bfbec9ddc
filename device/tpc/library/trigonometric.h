// Sine, cosine and tangent. Each writes its argument as n quarter turns and a rest r. The count is
// made in floats and may be one too few or too many, so the polynomials hold out to |r| = 0.97.
#pragma once

#include "divide.h"

typedef struct {
  float64 sine, cosine; // Of r.
  uint64 quarters;      // n, in the low bits.
} __tw_angle;

// The first three parts of pi/2 have 11 bits each, so that up to n = 2^13 their products are exact.
static inline __tw_angle __tw_reduce_angle(float64 size) {
  const float64 rounded = __tw_fma(size, 0.63661975f, __TW_ROUNDER), n = rounded - __TW_ROUNDER;
  float64 r = __tw_fms(n, 0x1.fb4p-12f, __tw_fms(n, 0x1.92p0f, size));
  r = __tw_fms(n, 0x1.68c234p-39f, __tw_fms(n, 0x1.444p-24f, r));
  const float64 z = r * r;
  __tw_angle angle;
  angle.sine =
      __tw_fma(r * z, __TW_POLY4(z, -0.16666667f, 8.333357e-3f, -1.9843323e-4f, 2.7335125e-6f), r);
  angle.cosine = __TW_POLY5(z, 1.0f, -0.49999997f, 0.041666415f, -1.3882109e-3f, 2.4071796e-5f);
  angle.quarters = (uint64)rounded;
  return angle;
}

static inline float64 __tw_negated_if(float64 x, uint64 top_bit) {
  return (float64)((uint64)x ^ (top_bit & 0x80000000u));
}

// The sine of r and so many quarter turns, negated if `sign` is negative.
static inline float64 __tw_turned(__tw_angle angle, uint64 quarters, float64 sign) {
  return __tw_negated_if((quarters & 1) == 0 ? angle.sine : angle.cosine,
                         quarters << 30 ^ (uint64)sign);
}

// Past 2^22, floats are half a radian apart or more. The results there are the vendor's.
static inline float64 __tw_ends_of_wave(float64 x, float64 y) {
  y = __TW_ABOVE(__tw_abs(x), 0x1p22f) ? __tw_splat(0.0f) : y;
  return __TW_BELOW(__tw_abs(x), 0x1p24f) ? y : __TW_NAN;
}

static inline float64 v_sin_fast_f32(float64 x) {
  const __tw_angle angle = __tw_reduce_angle(__tw_abs(x));
  return __tw_turned(angle, angle.quarters, x);
}

static inline float64 v_cos_fast_f32(float64 x) {
  const __tw_angle angle = __tw_reduce_angle(__tw_abs(x));
  return __tw_turned(angle, angle.quarters + 1, 0.0f);
}

static inline float64 v_sin_f32(float64 x) { return __tw_ends_of_wave(x, v_sin_fast_f32(x)); }
static inline float64 v_cos_f32(float64 x) { return __tw_ends_of_wave(x, v_cos_fast_f32(x)); }

static inline float64 v_tan_cephes_f32(float64 x) {
  const __tw_angle angle = __tw_reduce_angle(__tw_abs(x));
  const uint64 odd = angle.quarters << 31;
  const float64 ratio =
      v_div_fast_f32(odd == 0 ? angle.sine : angle.cosine, odd == 0 ? angle.cosine : angle.sine);
  return __tw_ends_of_wave(x, __tw_negated_if(ratio, odd ^ (uint64)x));
}
