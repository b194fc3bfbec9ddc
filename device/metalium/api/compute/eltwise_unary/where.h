// Chooses between two slots of DST, element by element.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

ALWI void where_tile_init() { tw::sfpuInit(tw::sfpu::where); }

template <DataFormat Format = DataFormat::Float16_b>
ALWI void where_tile(uint32_t condition, uint32_t ifTrue, uint32_t ifFalse, uint32_t dst) {
  tw::sfpuRun(tw::isInteger(Format) ? tw::sfpu::where_int : tw::sfpu::where, dst, condition, ifTrue,
              ifFalse);
}

} // namespace ckernel
