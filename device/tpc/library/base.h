// What the special functions share. Their error bounds are in docs/reference/tpc-library.md.
//
// They are built from multiply-adds and integer operations, and keep clear of what is unverified on
// the chips. So they read no lookup table, which also leaves a kernel all its vector local memory;
// and they tell NaNs, infinities and subnormal numbers by their bits, never by comparing floats.
// Subnormal numbers count as zero. Each polynomial is a minimax fit of the relative error, with
// its coefficients rounded one at a time.
#pragma once

static inline int64 __tw_bits(float64 x) { return (int64)x; }
static inline float64 __tw_real(int64 bits) { return (float64)bits; }
static inline float64 __tw_splat(float64 x) { return x; }

// a * b + c, and c - a * b.
static inline float64 __tw_fma(float64 a, float64 b, float64 c) { return v_f32_mac_b(a, b, c); }
static inline float64 __tw_fms(float64 a, float64 b, float64 c) {
  return v_f32_mac_b(a, b, c, SW_NEG);
}

static inline float64 __tw_abs(float64 x) { return v_f32_abs_b(x); }
static inline float64 __tw_with_sign(float64 x, float64 sign) {
  return v_f32_form_fp_num_b(x, sign, x);
}

// The smaller of two numbers that are not negative; a NaN counts as the largest.
static inline float64 __tw_at_most(float64 x, float64 limit) {
  return __tw_real(v_i32_min_b(__tw_bits(x), __tw_bits(limit)));
}

// From 1 up to 2: the magnitude of a normal number without its exponent.
static inline float64 __tw_significand(float64 x) {
  return v_f32_form_fp_num_b(1.0f, x, x, SW_FORCE_SIGN0);
}

#define __TW_INFINITY __tw_real(0x7f800000)
#define __TW_NAN __tw_real(0x7fffffff)

// Conditions for `?:`. They compare bits, so `limit` must not be negative, and a NaN is past every
// limit on the side of its sign.
#define __TW_ABOVE(x, limit) (__tw_bits(x) > __tw_bits(limit))
#define __TW_BELOW(x, limit) (__tw_bits(x) < __tw_bits(limit))
#define __TW_BELOW_MINUS(x, limit) ((uint64)(x) > ((uint64)__tw_bits(limit) | 0x80000000u))
#define __TW_IS_NEGATIVE(x) (__tw_bits(x) < 0)
#define __TW_IS_ZERO(x) __TW_BELOW(__tw_abs(x), 0x1p-126f)

static inline float64 __tw_keep_nan(float64 x, float64 result) {
  return __TW_ABOVE(__tw_abs(x), __TW_INFINITY) ? __TW_NAN : result;
}

// Adding this to a number below 2^22 rounds it to an integer, which the low bits of the sum hold.
#define __TW_ROUNDER 0x1.8p23f

// c0 + c1 x + c2 x^2 + ..., with as many coefficients as the name says.
#define __TW_POLY2(x, c0, c1) __tw_fma(x, c1, c0)
#define __TW_POLY3(x, c0, ...) __tw_fma(x, __TW_POLY2(x, __VA_ARGS__), c0)
#define __TW_POLY4(x, c0, ...) __tw_fma(x, __TW_POLY3(x, __VA_ARGS__), c0)
#define __TW_POLY5(x, c0, ...) __tw_fma(x, __TW_POLY4(x, __VA_ARGS__), c0)
#define __TW_POLY6(x, c0, ...) __tw_fma(x, __TW_POLY5(x, __VA_ARGS__), c0)
#define __TW_POLY7(x, c0, ...) __tw_fma(x, __TW_POLY6(x, __VA_ARGS__), c0)
#define __TW_POLY8(x, c0, ...) __tw_fma(x, __TW_POLY7(x, __VA_ARGS__), c0)
