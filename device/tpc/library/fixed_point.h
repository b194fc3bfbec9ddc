// Goya's functions on fixed-point numbers. An argument counts units of 2^exponent, and a result
// units of 2^-15, or of 2^-7 for bytes. Each reads a built-in table, which has a polynomial for
// each of 64 intervals; so a kernel that calls one has 16 KB of vector local memory.
#pragma once

#ifdef __goya__

// A lookup fills one 16-bit half, or one byte, of each 32-bit lane.
#define __TW_BOTH_HALVES(lookup, interval, table, initial)                                         \
  lookup(interval, table, e_lookup_fp16_high, lookup(interval, table, e_lookup_fp16_low, initial))

// The bits of x from `shift` up choose the interval, and those in `mask` are the distance d into
// it. The result is c0 + 2^outer d (c1 + 2^inner d c2).
static inline short128 __tw_piecewise(short128 x, int table, short shift, short mask, char inner,
                                      char outer) {
  const short256 nothing = {0, 0};
  const ushort128 interval = v_u16_min_b((ushort128)v_i16_shr_b(x, shift), 63);
  const short256 higher = __TW_BOTH_HALVES(v_i16_lookup_c1c2, interval, table, nothing);
  const short128 c0 = __TW_BOTH_HALVES(v_i16_lookup_c0, interval, table, 0), d = x & mask;
  const short128 slope = v_i16_msac_b(d, higher.v2, inner, 0, SW_RHU, higher.v1);
  return v_i16_msac_b(d, slope, outer, 0, SW_RHU, c0);
}

static inline short128 v_tanh_i16(short128 x, short shift, short mask, char inner, char outer) {
  const short128 y = __tw_piecewise(v_i16_abs_b(x), e_i16_tanh, shift, mask, inner, outer);
  return v_i16_sel_less_i16_b(x, 0, -y, y);
}

static inline short128 v_sigmoid_i16(short128 x, short shift, short mask, char inner, char outer) {
  const short128 y = __tw_piecewise(v_i16_abs_b(x), e_i16_sigmoid, shift, mask, inner, outer);
  return v_i16_sel_less_i16_b(x, 0, (short128)((ushort128)0x8000 - (ushort128)y), y);
}

// The table has e^-x in intervals of 1/4, with c2 in units half as large as c0's and c1's.
static inline short128 v_exp_i16(short128 x, short exponent) {
  const short shift = -exponent - 2;
  return __tw_piecewise(v_i16_abs_b(x), e_i16_exp_nep, shift, (1 << shift) - 1, exponent - 1,
                        exponent);
}

// The table runs from 1 to 4, in intervals of 1/16. From 4 on, 1/x is a quarter of 1/(x/4).
static inline short128 v_recip_i16(short128 x, short exponent) {
  const short shift = -exponent - 4;
  const short128 quartering = v_i16_sel_less_i16_b(v_i16_shr_b(x, shift), 64, 0, 2);
  const short128 y = __tw_piecewise(v_i16_shr_b(x, quartering), e_i16_rcp, shift, (1 << shift) - 1,
                                    exponent, exponent);
  return v_i16_ash_b(y, (char256)-quartering, SW_RHU);
}

// This table has a line for each interval of 1/8, in the places of c1 and c2.
static inline char256 v_exp_i8(char256 x, char exponent) {
  const char shift = -exponent - 3;
  const char256 size = v_i8_abs_b(x);
  const uchar256 interval = v_u8_min_b((uchar256)v_i8_shr_b(size, shift), 63);
  char512 line = {0, 0};
  line = v_i8_lookup_c1c2(interval, e_i8_exp_linear, e_lookup_int8_0, line);
  line = v_i8_lookup_c1c2(interval, e_i8_exp_linear, e_lookup_int8_1, line);
  line = v_i8_lookup_c1c2(interval, e_i8_exp_linear, e_lookup_int8_2, line);
  line = v_i8_lookup_c1c2(interval, e_i8_exp_linear, e_lookup_int8_3, line);
  return v_i8_msac_b(size & (char)((1 << shift) - 1), line.v2, exponent, 0, SW_RHU, line.v1);
}

#endif
