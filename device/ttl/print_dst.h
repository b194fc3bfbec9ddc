// Prints of DST. For compute kernels.
#pragma once

#include "print.h"

#include "api/debug/dprint_tensix.h"

namespace ttlang {

/// `producer` names the op that made the tiles.
template <typename Text>
FORCE_INLINE void print_dst(uint32_t first, uint32_t count, Text producer) {
  TW_PRINTING() {
    for (uint32_t slot = first; slot < first + count; ++slot) {
      DPRINT_MATH("DST[{}] ({}):\n", slot, producer);
      dprint_tensix_dest_reg(slot);
    }
  }
}

} // namespace ttlang
