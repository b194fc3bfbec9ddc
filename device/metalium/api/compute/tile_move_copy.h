// From a circular buffer to DST.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

ALWI void copy_tile_init(uint32_t cb) { tw::fpuInit(tw::FpuOp::Copy); }

ALWI void copy_tile(uint32_t cb, uint32_t index, uint32_t dst) {
  tw::fpuTile(tw::FpuOp::Copy, tw::Part::Whole, cb, tw::abi::kNoBuffer, index, 0, dst);
}

} // namespace ckernel
