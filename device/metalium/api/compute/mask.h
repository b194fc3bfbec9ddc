// Replaces the elements of a slot of DST where a mask is zero. As on the chip, the mask is the next
// slot, whatever the second argument says.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

ALWI void mask_tile_init() { tw::sfpuInit(tw::sfpu::mask); }

/// By zero. `format` is the mask's.
ALWI void mask_tile(uint32_t dst, uint32_t mask, DataFormat format = DataFormat::Float16_b) {
  tw::sfpuRun(tw::isInteger(format) ? tw::sfpu::mask_by_int : tw::sfpu::mask, dst, dst, dst + 1);
}

/// By infinity.
ALWI void mask_posinf_tile(uint32_t dst, uint32_t mask) {
  tw::sfpuRun(tw::sfpu::mask_to_infinity, dst, dst, dst + 1);
}

} // namespace ckernel
