// One core's share of a matmul on the grid: blocks of BLOCK_M x BLOCK_N tiles, each from K_BLOCKS
// pairs of operand blocks. The packer adds up all but the last pair's products in bfloat16; that
// sum is reloaded for the last pair. The output leaves subblock by subblock.

#include "api/compute/matmul.h"
#include "api/compute/reconfig_data_format.h"
#include "api/compute/tile_move_copy.h"

static_assert(K_BLOCKS > 1);

constexpr uint32_t kA = 0, kB = 1, kOut = 16, kPartial = 24;
constexpr uint32_t kSubblock = SUB_M * SUB_N;

inline void reload() {
  copy_tile_to_dst_init_short_with_dt(kB, kPartial);
  cb_wait_front(kPartial, kSubblock);
  for (uint32_t slot = 0; slot < kSubblock; ++slot)
    copy_tile(kPartial, slot, slot);
  cb_pop_front(kPartial, kSubblock);
  reconfig_data_format_srca(kB);
  mm_block_init_short(kA, kB, 0, SUB_N, SUB_M, BLOCK_K);
}

inline void multiplyBlocks(bool last) {
  cb_wait_front(kA, BLOCK_M * BLOCK_K);
  cb_wait_front(kB, BLOCK_K * BLOCK_N);
  uint32_t packed = 0;
  for (uint32_t row = 0; row < BLOCK_M; row += SUB_M) {
    for (uint32_t column = 0; column < BLOCK_N; column += SUB_N) {
      tile_regs_acquire();
      if (last)
        reload();
      for (uint32_t k = 0; k < BLOCK_K; ++k)
        matmul_block(kA, kB, row * BLOCK_K + k, k * BLOCK_N + column, 0, 0, SUB_N, SUB_M, BLOCK_K);
      tile_regs_commit();
      tile_regs_wait();
      if (last) {
        cb_reserve_back(kOut, kSubblock);
        for (uint32_t slot = 0; slot < kSubblock; ++slot)
          pack_tile(slot, kOut);
        cb_push_back(kOut, kSubblock);
      } else {
        for (uint32_t slot = 0; slot < kSubblock; ++slot)
          pack_tile<true>(slot, kPartial, packed++);
      }
      tile_regs_release();
    }
  }
  cb_pop_front(kA, BLOCK_M * BLOCK_K);
  cb_pop_front(kB, BLOCK_K * BLOCK_N);
}

void kernel_main() {
  mm_block_init(kA, kB, kPartial, 0, SUB_N, SUB_M, BLOCK_K);
  for (uint32_t block = 0; block < (CORE_M / BLOCK_M) * (CORE_N / BLOCK_N); ++block) {
    pack_reconfig_data_format(kPartial);
    cb_reserve_back(kPartial, BLOCK_M * BLOCK_N);
    for (uint32_t k = 0; k + 1 < K_BLOCKS; ++k) {
      multiplyBlocks(false);
      if (k == 0)
        pack_reconfig_l1_acc(1);
    }
    cb_push_back(kPartial, BLOCK_M * BLOCK_N);
    pack_reconfig_l1_acc(0);
    pack_reconfig_data_format(kOut);
    multiplyBlocks(true);
  }
}
