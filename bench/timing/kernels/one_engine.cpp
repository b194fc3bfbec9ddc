// Keeps one engine busy within a single section of DST, so that it waits for no other: MATH_CALL
// and PACK_CALL are each made LOOPS times on each of TILES tiles.

#include "tile_calls.h"

void kernel_main() {
  init_sfpu(0, 16);
  copy_tile_init(0);
  INIT;
  cb_wait_front(0, TILES);
  cb_reserve_back(16, TILES);

  tile_regs_acquire();
  for (uint32_t tile = 0; tile < TILES; ++tile)
    copy_tile(0, tile, tile);
  {
    DeviceZoneScopedN("math");
    for (uint32_t loop = 0; loop < LOOPS; ++loop)
      for (uint32_t tile = 0; tile < TILES; ++tile)
        MATH_CALL;
  }
  tile_regs_commit();

  tile_regs_wait();
  {
    DeviceZoneScopedN("pack");
    for (uint32_t loop = 0; loop < LOOPS; ++loop)
      for (uint32_t tile = 0; tile < TILES; ++tile)
        PACK_CALL;
  }
  tile_regs_release();
  cb_push_back(16, TILES);
}
