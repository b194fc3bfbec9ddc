// Adds BLOCKS blocks of buffer 1 to the one block of buffer 0, IN_DST or else through the packer.
// Unless they are STREAMED, they are all the same block.

#include "api/compute/eltwise_binary.h"
#include "api/compute/tile_move_copy.h"
#include "tools/profiler/kernel_profiler.hpp"

constexpr uint32_t kInitial = 0, kTerms = 1, kSum = 16;

inline void load(uint32_t cb) {
  tile_regs_acquire();
  for (uint32_t tile = 0; tile < TILES; ++tile)
    copy_tile(cb, tile, tile);
}

inline void store() {
  tile_regs_commit();
  tile_regs_wait();
  for (uint32_t tile = 0; tile < TILES; ++tile)
    pack_tile<true>(tile, kSum, tile);
  tile_regs_release();
}

void kernel_main() {
  constexpr auto kAdd = EltwiseBinaryType::ELWADD;
  constexpr auto kReuse = EltwiseBinaryReuseDestType::DEST_TO_SRCA;
  binary_op_init_common(kTerms, kTerms, kSum);
  copy_tile_init(kInitial);
  cb_reserve_back(kSum, TILES);

  DeviceZoneScopedN("timed");
  cb_wait_front(kInitial, TILES);
  load(kInitial);
  cb_pop_front(kInitial, TILES);
  if constexpr (IN_DST) {
    binary_dest_reuse_tiles_init<kAdd, kReuse>(kTerms);
  } else {
    store();
    pack_reconfig_l1_acc(1);
  }
  for (uint32_t block = 0; block < BLOCKS; ++block) {
    cb_wait_front(kTerms, TILES);
    if constexpr (IN_DST) {
      for (uint32_t tile = 0; tile < TILES; ++tile)
        binary_dest_reuse_tiles<kAdd, kReuse>(kTerms, tile, tile);
    } else {
      load(kTerms);
      store();
    }
    if constexpr (STREAMED)
      cb_pop_front(kTerms, TILES);
  }
  if constexpr (IN_DST)
    store();
  else
    pack_reconfig_l1_acc(0);
  cb_push_back(kSum, TILES);
}
