// Converts a slot of DST between formats, which are given by their codes. Among floats only float32
// to bfloat16 needs the SFPU; the unpacker and the packer do the rest.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

template <auto...>
ALWI void typecast_tile_init() {
  tw::sfpuInit(tw::sfpu::round_to_bfloat16);
}

template <uint32_t From, uint32_t To, auto...>
ALWI void typecast_tile(uint32_t dst) {
  using enum DataFormat;
  namespace sfpu = tw::sfpu;
  constexpr auto from = static_cast<DataFormat>(From);
  constexpr auto to = static_cast<DataFormat>(To);
  constexpr auto isKnown = [](DataFormat format) {
    return tw::isInteger(format) || format == Float32 || format == Float16_b || format == Bfp8_b ||
           format == Bfp4_b;
  };
  static_assert(isKnown(from) && isKnown(to), "this format is not supported");

  if constexpr (from == Float32 && to == Float16_b)
    tw::sfpuInPlace(sfpu::round_to_bfloat16, dst);
  else if constexpr (tw::isInteger(from) && !tw::isInteger(to))
    tw::sfpuInPlace(from == Int32 ? sfpu::int32_to_float : sfpu::uint32_to_float, dst,
                    to != Float32);
  else if constexpr (!tw::isInteger(from) && (to == Int32 || to == UInt32))
    tw::sfpuInPlace(to == Int32 ? sfpu::float_to_int32 : sfpu::float_to_uint32, dst);
  else if constexpr (!tw::isInteger(from) && tw::isInteger(to))
    tw::sfpuInPlace(to == UInt16 ? sfpu::float_to_uint16 : sfpu::float_to_uint8, dst);
  else if constexpr (to == UInt16 && (from == Int32 || from == UInt32))
    tw::sfpuInPlace(from == Int32 ? sfpu::int32_to_uint16 : sfpu::uint32_to_uint16, dst);
  else if constexpr (to == UInt8 && from != UInt8)
    tw::sfpuInPlace(sfpu::int_to_uint8, dst);
}

} // namespace ckernel
