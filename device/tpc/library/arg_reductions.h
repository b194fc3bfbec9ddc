// Reductions that give the number of the lane as `v1` and its value as `v2`, in every lane.
//
// The steps go from near lanes to far ones, and a lane keeps its own on a tie. Lane 0 then ends
// with the first of the best lanes, and is copied to the others.
#pragma once

#include "reductions.h"

static inline uchar256 __tw_first_word(uchar256 x) {
  const uchar256 firsts = v_u8_shuffle_b(x, __tw_own_place(3), 0, 0);
  return __TW_DUAL_GROUPS(firsts, 0, 0, 0, 0);
}

#define __TW_ARG_STEP(distance, type, select)                                                      \
  best = select((type)__tw_exchange((uchar256)best.v2, distance), best.v2,                         \
                (uint64)__tw_exchange((uchar256)best.v1, distance), best.v1);
#define __TW_ARG_REDUCE(type, select)                                                              \
  uint64_##type##_pair_t best = {read_lane_id_4b_b(), x};                                          \
  __TW_ARG_STEP(4, type, select)                                                                   \
  __TW_ARG_STEP(8, type, select)                                                                   \
  __TW_ARG_STEP(16, type, select)                                                                  \
  __TW_ARG_STEP(32, type, select)                                                                  \
  __TW_ARG_STEP(64, type, select)                                                                  \
  __TW_ARG_STEP(128, type, select)                                                                 \
  best.v1 = (uint64)__tw_first_word((uchar256)best.v1);                                            \
  best.v2 = (type)__tw_first_word((uchar256)best.v2);                                              \
  return best;

static inline uint64_float64_pair_t v_f32_reduce_argmin(float64 x) {
  __TW_ARG_REDUCE(float64, v_u32_sel2_less_f32_b)
}

static inline uint64_float64_pair_t v_f32_reduce_argmax(float64 x) {
  __TW_ARG_REDUCE(float64, v_u32_sel2_grt_f32_b)
}

static inline uint64_int64_pair_t v_i32_reduce_argmin(int64 x) {
  __TW_ARG_REDUCE(int64, v_u32_sel2_less_i32_b)
}

static inline uint64_int64_pair_t v_i32_reduce_argmax(int64 x) {
  __TW_ARG_REDUCE(int64, v_u32_sel2_grt_i32_b)
}
