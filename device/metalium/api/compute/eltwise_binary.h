// FPU arithmetic on two circular buffers. A product is added to what its slot holds.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

#define TW_BINARY(name, op)                                                                        \
  ALWI void name##_tiles_init(uint32_t a, uint32_t b) { tw::fpuInit(tw::FpuOp::op); }              \
  ALWI void name##_tiles(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst) {           \
    tw::fpuTile(tw::FpuOp::op, tw::Part::Whole, a, b, i, j, dst);                                  \
  }
TW_BINARY(add, Add)
TW_BINARY(sub, Sub)
TW_BINARY(mul, Mul)
#undef TW_BINARY

} // namespace ckernel
