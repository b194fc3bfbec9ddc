// From a circular buffer to DST, with rows and columns exchanged.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

ALWI void transpose_wh_init_short(uint32_t cb) { tw::fpuInit(tw::FpuOp::Transpose); }

ALWI void transpose_wh_tile(uint32_t cb, uint32_t index, uint32_t dst) {
  tw::fpuTile(tw::FpuOp::Transpose, tw::Part::Whole, cb, tw::abi::kNoBuffer, index, 0, dst);
}

} // namespace ckernel
