// From DST to a circular buffer.
#pragma once

#include "api/compute/reconfig_data_format.h"

namespace ckernel {

/// `index` counts only when `OutOfOrder`; otherwise tiles follow one another.
template <bool OutOfOrder = false, auto...>
ALWI void pack_tile(uint32_t dst, uint32_t cb, uint32_t index = 0) {
  PACK(tw::host::packTile(dst, cb, OutOfOrder, index));
}

template <auto...>
ALWI void pack_block(uint32_t dst, uint32_t cb, uint32_t tiles) {
  for (uint32_t i = 0; i < tiles; ++i)
    pack_tile(dst + i, cb);
}

TW_REMOVED("pack_block") ALWI void pack_tile_block(uint32_t dst, uint32_t cb, uint32_t tiles) {
  pack_block(dst, cb, tiles);
}

/// While it is on, a pack adds to what its page holds.
ALWI void pack_reconfig_l1_acc(uint32_t enabled) { PACK(tw::host::packAccumulate(enabled)); }
ALWI void llk_pack_reconfig_l1_acc(uint32_t enabled) { pack_reconfig_l1_acc(enabled); }

} // namespace ckernel
