// What every source begins with. Intrinsics, printf and the functions of ../library are not here:
// the compiler declares those that a source names.
#pragma once

#include "tpc-defs.h"
#include "tpc-enums.h"

#ifdef __cplusplus
#define _Bool bool
#else
#define bool _Bool
#define true 1
#define false 0
#endif

// Switch words for mov_dual_group and mov_dual_group_all, and the word of a store with `_rmw`.
#define MkWr(lower, upper) (!!(lower) * SW_WR_LOWER_GROUP | !!(upper) * SW_WR_UPPER_GROUP)
#define MkWrA(w0, w1, w2, w3) (((w0) | (w1) << 2 | (w2) << 4 | (w3) << 6) << 16)
#define MkRMW(type, op, enable, from_descriptor)                                                   \
  ((type) | (op) << 4 | (enable) * RMW_SET | (from_descriptor) << 7)

#define LFSR read_lfsr_b()
#define LFSR_NO_CHANGE read_lfsr_b(SW_READ_ONLY)
#define V_LANE_ID_32 read_lane_id_4b_b()
#define V_LANE_ID_16 read_lane_id_2b_b()
#define V_LANE_ID_8 read_lane_id_1b_b()

#ifdef __gaudi2_plus__
#define S_LFSR s_read_lfsr()
#define S_LFSR_NO_CHANGE s_read_lfsr(SW_READ_ONLY)
#define LUT_PTR SW_LUT_PTR
#endif

#ifdef __gaudi_plus__
#define UPPER_HALF SW_UPPER_HALF
#define v_f32_lookup_c0 v_f32_lookup_1c
#define v_f32_lookup_c1c2 v_f32_lookup_2c
#endif
#ifdef __gaudi__
#define v_convert_f32_to_bf16_all_vb(source, switches, income, ...)                                \
  v_bf16_mov_vb(v_convert_f32_to_bf16_all_b(source, switches), 0, income, __VA_ARGS__)
#endif

// Bit patterns of floats. Each is found without its prefix, unless the kernel has its own.
static const int __tw_spare_UNIT_VAL = 0x3f800000, __tw_spare_SIGNIFICAND_MASK = 0x007fffff,
                 __tw_spare_EXPONENT_MASK = 0x7f800000, __tw_spare_NAN_FP32 = 0x7fffffff,
                 __tw_spare_PLUS_INF_FP32 = 0x7f800000, __tw_spare_FLT_MIN = 0x00800000,
                 __tw_spare_FLT_MAX = 0x7f7fffff;
static const unsigned __tw_spare_MINUS_INF_FP32 = 0xff800000;
