// Sets every element of a slot of DST.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

ALWI void fill_tile_init() { tw::sfpuInit(tw::sfpu::fill); }

ALWI void fill_tile_bitcast(uint32_t dst, uint32_t bits) {
  tw::sfpuInPlace(tw::sfpu::fill_bits, dst, bits);
}

ALWI void fill_tile(uint32_t dst, float value) {
  tw::sfpuInPlace(tw::sfpu::fill, dst, __builtin_bit_cast(uint32_t, value));
}

template <DataFormat Format>
ALWI void fill_tile_int(uint32_t dst, uint32_t value) {
  tw::sfpuInPlace(tw::sfpu::fill_int | tw::integersOf<Format>(), dst, value);
}

TW_REMOVED("fill_tile_int with a <DataFormat>")
ALWI void fill_tile_int(uint32_t dst, uint32_t value) {
  tw::sfpuInPlace(tw::sfpu::fill_int, dst, value);
}

} // namespace ckernel
