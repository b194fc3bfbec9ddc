// Chooses between two slots of DST, element by element.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

ALWI void where_tile_init() { tw::sfpuInit(tw::sfpu::where); }

template <DataFormat Format>
ALWI void where_tile(uint32_t condition, uint32_t ifTrue, uint32_t ifFalse, uint32_t dst) {
  constexpr uint32_t kFunction = tw::isInteger(Format) ? tw::sfpu::where_int : tw::sfpu::where;
  tw::sfpuRun(kFunction | tw::widthOf<Format>(), dst, condition, ifTrue, ifFalse);
}

TW_REMOVED("where_tile with a <DataFormat>")
ALWI void where_tile(uint32_t condition, uint32_t ifTrue, uint32_t ifFalse, uint32_t dst) {
  tw::sfpuRun(tw::sfpu::where, dst, condition, ifTrue, ifFalse);
}

// The oldest generation.
#define TW_WHERE(name, format)                                                                     \
  TW_REMOVED("where_tile with a <DataFormat>")                                                     \
  ALWI void name(uint32_t condition, uint32_t ifTrue, uint32_t ifFalse, uint32_t dst) {            \
    where_tile<DataFormat::format>(condition, ifTrue, ifFalse, dst);                               \
  }
TW_WHERE(where_fp32_tile, Float32)
TW_WHERE(where_int32_tile, Int32)
TW_WHERE(where_uint32_tile, UInt32)
#undef TW_WHERE

} // namespace ckernel
