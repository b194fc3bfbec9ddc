// Single elements of this node's L1.
#pragma once

#include "base.h"

namespace ttlang {

template <typename T = uint32_t>
FORCE_INLINE volatile tt_l1_ptr T* l1(uint32_t address) {
  return reinterpret_cast<volatile tt_l1_ptr T*>(address);
}

FORCE_INLINE int32_t load8(uint32_t address) { return *l1<uint8_t>(address); }
FORCE_INLINE int32_t load16(uint32_t address) { return *l1<uint16_t>(address); }
FORCE_INLINE int32_t load32(uint32_t address) { return *l1(address); }

FORCE_INLINE void store8(uint32_t address, int32_t bits) { *l1<uint8_t>(address) = bits; }
FORCE_INLINE void store16(uint32_t address, int32_t bits) { *l1<uint16_t>(address) = bits; }
FORCE_INLINE void store32(uint32_t address, int32_t bits) { *l1(address) = bits; }

} // namespace ttlang
