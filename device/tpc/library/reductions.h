// Reductions across the lanes of a vector, which leave their result in every lane.
//
// Each step combines every lane with the one at some distance. The order is the vendor's, so that
// sums round alike: neighbouring dual groups, the two halves, the two groups of a dual group, and
// then lanes 1, 2, 4... apart. The controls of the shuffles are computed from the lane numbers and
// not looked up, so a kernel keeps all its vector local memory.
#pragma once

#define __TW_EVERY_BYTE 0xffffffffu
#define __TW_COPY_DUAL_GROUP(x, from, to, into)                                                    \
  v_u8_mov_dual_group_b(x, __TW_EVERY_BYTE, from, to, MkWr(1, 1), into)

// Dual group k of the result is the one that the k-th number names.
#ifdef __goya__
#define __TW_DUAL_GROUPS(x, k0, k1, k2, k3)                                                        \
  __TW_COPY_DUAL_GROUP(                                                                            \
      x, k3, 3,                                                                                    \
      __TW_COPY_DUAL_GROUP(x, k2, 2,                                                               \
                           __TW_COPY_DUAL_GROUP(x, k1, 1, __TW_COPY_DUAL_GROUP(x, k0, 0, 0))))
#else
#define __TW_DUAL_GROUPS(x, k0, k1, k2, k3)                                                        \
  v_u8_mov_dual_group_all_b(x, __TW_EVERY_BYTE, k0, k1, k2, k3, MkWrA(3, 3, 3, 3), 0)
#endif

// A SHUFFLE control that copies each byte to itself, in the bits of `kept`; the others are 0.
static inline uchar256 __tw_own_place(unsigned char kept) {
  return (read_lane_id_1b_b() & kept) | (unsigned char)0x80;
}

// Exchanges byte i with byte i ^ distance, where the distance is a constant power of two.
static inline uchar256 __tw_exchange(uchar256 x, unsigned char distance) {
  if (distance == 128)
    return __TW_DUAL_GROUPS(x, 2, 3, 0, 1);
  if (distance == 64)
    return __TW_DUAL_GROUPS(x, 1, 0, 3, 2);
  if (distance == 32)
    return v_u8_mov_group_b(x, __TW_EVERY_BYTE, 0x3f, 0);
  return v_u8_shuffle_b(x, __tw_own_place(63) ^ distance, 0, 0);
}

#define __TW_STEP(distance, type, lane_bytes, combine)                                             \
  if (distance >= lane_bytes)                                                                      \
    x = combine(x, (type)__tw_exchange((uchar256)x, distance));
#define __TW_REDUCE(...)                                                                           \
  __TW_STEP(64, __VA_ARGS__)                                                                       \
  __TW_STEP(128, __VA_ARGS__)                                                                      \
  __TW_STEP(32, __VA_ARGS__)                                                                       \
  __TW_STEP(1, __VA_ARGS__)                                                                        \
  __TW_STEP(2, __VA_ARGS__)                                                                        \
  __TW_STEP(4, __VA_ARGS__)                                                                        \
  __TW_STEP(8, __VA_ARGS__)                                                                        \
  __TW_STEP(16, __VA_ARGS__)                                                                       \
  return x;

// clang-format off
static inline float64 v_f32_reduce_add(float64 x) { __TW_REDUCE(float64, 4, v_f32_add_b) }
static inline float64 v_f32_reduce_mul(float64 x) { __TW_REDUCE(float64, 4, v_f32_mul_b) }
static inline float64 v_f32_reduce_min(float64 x) { __TW_REDUCE(float64, 4, v_f32_min_b) }
static inline float64 v_f32_reduce_max(float64 x) { __TW_REDUCE(float64, 4, v_f32_max_b) }
static inline int64 v_i32_reduce_add(int64 x) { __TW_REDUCE(int64, 4, v_i32_add_b) }
static inline int64 v_i32_reduce_min(int64 x) { __TW_REDUCE(int64, 4, v_i32_min_b) }
static inline int64 v_i32_reduce_max(int64 x) { __TW_REDUCE(int64, 4, v_i32_max_b) }
static inline uint64 v_u32_reduce_add(uint64 x) { __TW_REDUCE(uint64, 4, v_u32_add_b) }
static inline short128 v_i16_reduce_min(short128 x) { __TW_REDUCE(short128, 2, v_i16_min_b) }
static inline short128 v_i16_reduce_max(short128 x) { __TW_REDUCE(short128, 2, v_i16_max_b) }
static inline ushort128 v_u16_reduce_add(ushort128 x) { __TW_REDUCE(ushort128, 2, v_u16_add_b) }
static inline char256 v_i8_reduce_min(char256 x) { __TW_REDUCE(char256, 1, v_i8_min_b) }
static inline char256 v_i8_reduce_max(char256 x) { __TW_REDUCE(char256, 1, v_i8_max_b) }
static inline uchar256 v_u8_reduce_min(uchar256 x) { __TW_REDUCE(uchar256, 1, v_u8_min_b) }
static inline uchar256 v_u8_reduce_max(uchar256 x) { __TW_REDUCE(uchar256, 1, v_u8_max_b) }
#ifndef __goya__
static inline bfloat128 v_bf16_reduce_add(bfloat128 x) { __TW_REDUCE(bfloat128, 2, v_bf16_add_b) }
static inline bfloat128 v_bf16_reduce_min(bfloat128 x) { __TW_REDUCE(bfloat128, 2, v_bf16_min_b) }
static inline bfloat128 v_bf16_reduce_max(bfloat128 x) { __TW_REDUCE(bfloat128, 2, v_bf16_max_b) }
static inline bfloat128 v_bf16_reduce_nolut_add(bfloat128 x) { return v_bf16_reduce_add(x); }
static inline bfloat128 v_bf16_reduce_nolut_min(bfloat128 x) { return v_bf16_reduce_min(x); }
static inline bfloat128 v_bf16_reduce_nolut_max(bfloat128 x) { return v_bf16_reduce_max(x); }
#endif
#ifdef __gaudi2_plus__
static inline half128 v_f16_reduce_add(half128 x) { __TW_REDUCE(half128, 2, v_f16_add_b) }
static inline half128 v_f16_reduce_min(half128 x) { __TW_REDUCE(half128, 2, v_f16_min_b) }
static inline half128 v_f16_reduce_max(half128 x) { __TW_REDUCE(half128, 2, v_f16_max_b) }
#endif
// clang-format on
