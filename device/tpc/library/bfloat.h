// Functions of bfloat16 lanes. Each widens its argument, computes in float32, and rounds once.
#pragma once

#ifndef __goya__

#include "hyperbolic.h"
#include "log.h"

#define __TW_IN_FLOAT32(function)                                                                  \
  float128 wide = v_convert_bf16_to_f32_all_b(x);                                                  \
  wide.v1 = function(wide.v1);                                                                     \
  wide.v2 = function(wide.v2);                                                                     \
  return v_convert_f32_to_bf16_all_b(wide, SW_RHNE);

// clang-format off
static inline bfloat128 exp_bf16(bfloat128 x) { __TW_IN_FLOAT32(v_exp_f32) }
static inline bfloat128 log_bf16(bfloat128 x) { __TW_IN_FLOAT32(v_log_f32) }
static inline bfloat128 sigmoid_bf16(bfloat128 x) { __TW_IN_FLOAT32(v_sigmoid_f32) }
static inline bfloat128 tanh_bf16(bfloat128 x) { __TW_IN_FLOAT32(v_tanh_f32) }
// clang-format on

#endif
