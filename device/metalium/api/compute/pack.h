// From DST to a circular buffer.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

/// `index` counts only when `OutOfOrder`; otherwise tiles follow one another.
template <bool OutOfOrder = false>
ALWI void pack_tile(uint32_t dst, uint32_t cb, uint32_t index = 0) {
  PACK(tw::host::packTile(dst, cb, OutOfOrder, index));
}

ALWI void pack_reconfig_data_format(uint32_t cb) { PACK(tw::host::packFormat(cb)); }
ALWI void pack_reconfig_l1_acc(uint32_t enabled) { PACK(tw::host::packAccumulate(enabled)); }

} // namespace ckernel
