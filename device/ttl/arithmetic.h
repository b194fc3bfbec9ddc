// Python's arithmetic, where C++ differs, and scalars in the forms that the SFPU's calls take.
#pragma once

#include "base.h"

namespace ttlang {

/// Rounds down, as Python's // does.
template <typename A, typename B>
FORCE_INLINE auto floor_div(A a, B b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

FORCE_INLINE int32_t float_bits(int32_t value) {
  return __builtin_bit_cast(int32_t, static_cast<float>(value));
}

/// From the bits of a float32 to those of another. A tie goes to the even one.
FORCE_INLINE int32_t nearest_bfloat16(uint32_t bits) {
  const bool isNan = (bits & 0x7FFFFFFF) > 0x7F800000;
  return static_cast<int32_t>((isNan ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) &
                              0xFFFF0000);
}

} // namespace ttlang
