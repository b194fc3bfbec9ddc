// Sets every element of a slot of DST.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

ALWI void fill_tile_init() { MATH(tw::host::sfpuInit(tw::abi::kSfpuFill)); }

ALWI void fill_tile_bitcast(uint32_t dst, uint32_t bits) {
  MATH(tw::host::sfpuInPlace(tw::abi::kSfpuFill, dst, bits, 0, 0));
}

ALWI void fill_tile(uint32_t dst, float value) {
  fill_tile_bitcast(dst, __builtin_bit_cast(uint32_t, value));
}

} // namespace ckernel
