// Unsigned integers that are in the order of the elements which they stand for.
#pragma once

#include "arguments.h"

namespace choosing {

/// As in PyTorch, the two zeros are equal and a NaN is the largest.
template <typename Element, Number Kind>
struct Keys {
  static constexpr uint32_t kSign = 1U << (8 * sizeof(Element) - 1);
  static constexpr uint32_t kAll = kSign | (kSign - 1);

  static uint32_t of(uint32_t bits) {
    constexpr uint32_t kInfinity = 0xFF * (kSign >> 8);
    if constexpr (Kind != Number::Float)
      return Kind == Number::Signed ? bits ^ kSign : bits;
    const uint32_t magnitude = bits & ~kSign;
    if (magnitude > kInfinity)
      return kAll;
    return bits & kSign ? kSign - magnitude : kSign + magnitude;
  }

  static Element element(uint32_t key) {
    if constexpr (Kind != Number::Float)
      return Kind == Number::Signed ? key ^ kSign : key;
    return key < kSign ? (kSign - key) | kSign : key - kSign;
  }
};

} // namespace choosing
