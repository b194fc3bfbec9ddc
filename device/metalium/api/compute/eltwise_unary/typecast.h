// Converts a slot of DST between formats, which are given by their codes. Among floats only float32
// to bfloat16 needs the SFPU; the unpacker and the packer do the rest.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

template <uint32_t From, uint32_t To>
ALWI void typecast_tile_init() {
  tw::sfpuInit(tw::sfpu::round_to_bfloat16 | tw::abi::castBetween(From, To));
}

TW_REMOVED("the form that names both formats")
ALWI void typecast_tile_init() { tw::sfpuInit(tw::sfpu::round_to_bfloat16); }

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

  const auto run = [&](uint32_t function, uint32_t parameter = 0) __attribute__((always_inline)) {
    tw::sfpuInPlace(function | tw::abi::castBetween(From, To), dst, parameter);
  };
  if constexpr (from == Float32 && to == Float16_b)
    run(sfpu::round_to_bfloat16);
  else if constexpr (from == UInt16 && !tw::isInteger(to))
    run(sfpu::uint16_to_float, to != Float32);
  else if constexpr (tw::isInteger(from) && !tw::isInteger(to))
    run(from == Int32 ? sfpu::int32_to_float : sfpu::uint32_to_float, to != Float32);
  else if constexpr (!tw::isInteger(from) && (to == Int32 || to == UInt32))
    run(to == Int32 ? sfpu::float_to_int32 : sfpu::float_to_uint32);
  else if constexpr (!tw::isInteger(from) && tw::isInteger(to))
    run(to == UInt16 ? sfpu::float_to_uint16 : sfpu::float_to_uint8);
  else if constexpr (from == UInt16 && (to == Int32 || to == UInt32))
    run(sfpu::uint16_to_uint32);
  else if constexpr (to == UInt16 && from != UInt16)
    run(from == Int32 ? sfpu::int32_to_uint16 : sfpu::uint32_to_uint16);
  else if constexpr (to == UInt8 && from != UInt8)
    run(sfpu::int_to_uint8);
}

} // namespace ckernel
