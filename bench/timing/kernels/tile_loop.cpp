// Repeats one section of DST over TILES resident tiles: FPU_CALL on each, SFPU_CALL on each,
// then PACKS packs. The warm-up puts the wait for the inputs outside the zone on every processor.

#include "tile_calls.h"

inline void section() {
  tile_regs_acquire();
  for (uint32_t tile = 0; tile < TILES; ++tile)
    FPU_CALL;
  for (uint32_t tile = 0; tile < TILES; ++tile)
    SFPU_CALL;
  tile_regs_commit();
  tile_regs_wait();
  for (uint32_t tile = 0; tile < PACKS; ++tile)
    pack_tile<true>(tile, 16, tile);
  tile_regs_release();
}

void kernel_main() {
  binary_op_init_common(0, 1, 16);
  INIT;
  cb_wait_front(0, TILES);
  cb_wait_front(1, TILES);
  cb_reserve_back(16, PACKS);
  section();
  {
    DeviceZoneScopedN("timed");
    for (uint32_t i = 0; i < ITERATIONS; ++i)
      section();
  }
  UNINIT;
  cb_push_back(16, PACKS);
}
