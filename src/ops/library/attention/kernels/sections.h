// What the compute kernels of this family share.
#pragma once

#include "api/compute/common.h"
#include "paging.h"

namespace attention {

inline constexpr uint32_t kSlots = DST_ACCUM_MODE ? 4 : 8;

/// Ends a section of DST. It is not inlined, since a node's kernels have little room for code.
[[gnu::noinline]] inline void packSection(uint32_t buffer, uint32_t first, uint32_t tiles) {
  tile_regs_commit();
  pack_reconfig_data_format(buffer);
  tile_regs_wait();
  for (uint32_t slot = 0; slot < tiles; ++slot)
    pack_tile<true>(slot, buffer, first + slot);
  tile_regs_release();
}

/// Makes `count` reserved tiles of a buffer, from tile `first` on, a section of DST at a time.
/// `fill(done, tiles)` puts the next `tiles` of them into the first slots.
template <typename Fill>
void produce(uint32_t buffer, uint32_t first, uint32_t count, Fill fill, uint32_t slots = kSlots) {
  for (uint32_t done = 0; done < count; done += slots) {
    const uint32_t tiles = least(slots, count - done);
    tile_regs_acquire();
    fill(done, tiles);
    packSection(buffer, first + done, tiles);
  }
}

/// The same for the first `count` tiles of a block of `pages`, which it reserves and pushes.
template <typename Fill>
void send(uint32_t buffer, uint32_t pages, uint32_t count, Fill fill, uint32_t slots = kSlots) {
  cb_reserve_back(buffer, pages);
  produce(buffer, 0, count, fill, slots);
  cb_push_back(buffer, pages);
}

} // namespace attention
