// One where an element is zero, and zero elsewhere.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

ALWI void logical_not_tile_init() { tw::sfpuInit(tw::sfpu::logical_not); }

template <DataFormat Format = DataFormat::Float16_b>
ALWI void logical_not_tile(uint32_t dst) {
  tw::sfpuInPlace(tw::isInteger(Format) ? tw::sfpu::logical_not_int : tw::sfpu::logical_not, dst);
}

// The oldest generation, which finds this header as logical_not_noti.h.
TW_REMOVED("logical_not_tile_init") ALWI void logical_not_unary_tile_init() {
  logical_not_tile_init();
}
TW_REMOVED("logical_not_tile") ALWI void logical_not_unary_tile(uint32_t dst) {
  logical_not_tile(dst);
}
TW_REMOVED("logical_not_tile<DataFormat::Int32>")
ALWI void logical_not_unary_tile_int32(uint32_t dst) { logical_not_tile<DataFormat::Int32>(dst); }

} // namespace ckernel
