// What the headers of the SFPU functions share. Most of those are written from the table of tile
// functions; the few whose calls choose among several rows are files beside the other headers.
#pragma once

#include "api/compute/common.h"
#include "tilewright/sfpu_functions.h"

namespace ckernel {
/// Whether a sum or a difference is cut or rounded on its way into a 16-bit DST.
enum class DstRoundingMode : uint8_t { Default, NearestEven };
} // namespace ckernel

namespace tw {

constexpr uint32_t rounding(ckernel::DstRoundingMode mode) {
  return mode == ckernel::DstRoundingMode::NearestEven ? abi::kSfpuNearestEven : 0;
}

constexpr uint32_t approximate(bool enabled) { return enabled ? abi::kSfpuApproximate : 0; }

/// `mode` is a `VectorMode`, which the oldest generation passes as an int.
template <typename Mode>
constexpr uint32_t onFaces(Mode mode) {
  return (static_cast<uint32_t>(mode) & 0xFF) << abi::kSfpuModeShift;
}

constexpr bool isInteger(DataFormat format) {
  return format == DataFormat::Int32 || format == DataFormat::UInt32 ||
         format == DataFormat::UInt16 || format == DataFormat::UInt8;
}

/// A call that names a format loads and stores elements of that width, whatever DST has.
template <DataFormat Format>
constexpr uint32_t widthOf() {
  constexpr bool kWide =
      Format == DataFormat::Float32 || Format == DataFormat::Int32 || Format == DataFormat::UInt32;
  constexpr bool kNarrow = Format == DataFormat::Float16_b;
  return (DST_ACCUM_MODE ? kNarrow : kWide) ? abi::kSfpuOtherWidth : 0;
}

template <DataFormat Format>
constexpr uint32_t integersOf() {
  static_assert(isInteger(Format) && Format != DataFormat::UInt8,
                "this call takes Int32, UInt32 or UInt16");
  constexpr uint32_t kSign = Format == DataFormat::UInt32 ? abi::kSfpuUnsigned : 0;
  return Format == DataFormat::UInt16 ? abi::kSfpu16Bits : widthOf<Format>() | kSign;
}

ALWI void sfpuInit(uint32_t function) { MATH(host::sfpuInit(function)); }

ALWI void sfpuInPlace(uint32_t function, uint32_t dst, uint32_t p = 0, uint32_t q = 0,
                      uint32_t r = 0) {
  MATH(host::sfpuInPlace(function, dst, p, q, r));
}

ALWI void sfpuRun(uint32_t function, uint32_t dst, uint32_t a, uint32_t b = 0, uint32_t c = 0) {
  MATH(host::sfpuRun(function, dst, a, b, c));
}

} // namespace tw
