// Passes TILES tiles from buffer 1 through DST and back into it, in sections of SECTION tiles.

#include "api/compute/eltwise_unary/eltwise_unary.h"
#include "api/compute/tile_move_copy.h"
#include "tools/profiler/kernel_profiler.hpp"

constexpr uint32_t kRing = 1;

inline void refill(uint32_t source) {
  cb_wait_front(source, TILES);
  cb_reserve_back(kRing, TILES);
  for (uint32_t first = 0; first < TILES; first += SECTION) {
    tile_regs_acquire();
    for (uint32_t slot = 0; slot < SECTION; ++slot)
      copy_tile(source, first + slot, slot);
    tile_regs_commit();
    tile_regs_wait();
    for (uint32_t slot = 0; slot < SECTION; ++slot)
      pack_tile(slot, kRing);
    tile_regs_release();
  }
  cb_pop_front(source, TILES);
  cb_push_back(kRing, TILES);
}

void kernel_main() {
  init_sfpu(0, kRing);
  copy_tile_init(0);
  refill(0);
  cb_wait_front(kRing, TILES);
  DeviceZoneScopedN("timed");
  for (uint32_t i = 0; i < ITERATIONS; ++i)
    refill(kRing);
}
