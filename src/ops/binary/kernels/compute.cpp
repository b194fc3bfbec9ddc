// Combines tiles with BINARY_OP (add, sub or mul): on the SFPU if DST holds float32, and otherwise
// on the FPU.

#include "api/compute/common.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/tile_move_copy.h"

#define PASTE(op, suffix) op##suffix
#define NAME(op, suffix) PASTE(op, suffix)

void kernel_main() {
  constexpr uint32_t cb_a = 0;
  constexpr uint32_t cb_b = 1;
  constexpr uint32_t cb_result = 2;
  compute_kernel_hw_startup(cb_a, cb_b, cb_result);
  if constexpr (!DST_ACCUM_MODE)
    NAME(BINARY_OP, _init)(cb_a, cb_b);

  const auto end = get_arg_val<uint32_t>(1);
  for (auto tile = get_arg_val<uint32_t>(0); tile < end; ++tile) {
    cb_wait_front(cb_a, 1);
    cb_wait_front(cb_b, 1);
    cb_reserve_back(cb_result, 1);
    tile_regs_acquire();
    if constexpr (DST_ACCUM_MODE) {
      reconfig_data_format_srca(cb_a);
      copy_init(cb_a);
      copy_tile(cb_a, 0, 0);
      reconfig_data_format_srca(cb_b);
      copy_init(cb_b);
      copy_tile(cb_b, 0, 1);
      NAME(BINARY_OP, _binary_tile_init)();
      NAME(BINARY_OP, _binary_tile)(0, 1, 0);
    } else {
      NAME(BINARY_OP, _tiles)(cb_a, cb_b, 0, 0, 0);
    }
    tile_regs_commit();
    tile_regs_wait();
    pack_tile(0, cb_result);
    tile_regs_release();
    cb_pop_front(cb_a, 1);
    cb_pop_front(cb_b, 1);
    cb_push_back(cb_result, 1);
  }
}
