// An MT x KT by KT x NT matmul in subblocks of SUB_M x SUB_N, from KT columns of A in buffer 0 and
// KT rows of B in buffer 1. Each subblock stays in DST for STEPS of K, and the packer adds up those
// parts. With RESIDENT, the timing starts once the operands are there.

#include "api/compute/matmul.h"
#include "tools/profiler/kernel_profiler.hpp"

constexpr uint32_t kA = 0, kB = 1, kOut = 16;

inline void subblock(uint32_t row, uint32_t column) {
  tile_regs_acquire();
  if constexpr (BY_TILES) {
    for (uint32_t slot = 0; slot < SUB_M * SUB_N; ++slot)
      for (uint32_t k = 0; k < STEPS; ++k)
        matmul_tiles(kA, kB, k * MT + row + slot / SUB_N, k * NT + column + slot % SUB_N, slot);
  } else {
    for (uint32_t k = 0; k < STEPS; ++k)
      matmul_block(kA, kB, k * MT + row, k * NT + column, 0, 0, SUB_N, SUB_M, 1);
  }
  tile_regs_commit();
  tile_regs_wait();
  for (uint32_t slot = 0; slot < SUB_M * SUB_N; ++slot)
    pack_tile<true>(slot, kOut, (row + slot / SUB_N) * NT + column + slot % SUB_N);
  tile_regs_release();
}

void kernel_main() {
  if constexpr (BY_TILES)
    mm_init(kA, kB, kOut);
  else
    mm_block_init(kA, kB, kOut, 0, SUB_N, SUB_M, 1);
  cb_reserve_back(kOut, MT * NT);
  if constexpr (RESIDENT) {
    cb_wait_front(kA, KT * MT);
    cb_wait_front(kB, KT * NT);
    subblock(0, 0); // Only unpack has waited; this holds math back too.
  }

  DeviceZoneScopedN("timed");
  for (uint32_t k = 0; k < KT; k += STEPS) {
    cb_wait_front(kA, STEPS * MT);
    cb_wait_front(kB, STEPS * NT);
    if (k == STEPS)
      pack_reconfig_l1_acc(1);
    for (uint32_t row = 0; row < MT; row += SUB_M)
      for (uint32_t column = 0; column < NT; column += SUB_N)
        subblock(row, column);
    cb_pop_front(kA, STEPS * MT);
    cb_pop_front(kB, STEPS * NT);
  }
  if constexpr (STEPS < KT)
    pack_reconfig_l1_acc(0);
  cb_push_back(kOut, MT * NT);
}
