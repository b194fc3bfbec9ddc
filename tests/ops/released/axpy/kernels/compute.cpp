// alpha * x + y for each of this core's tiles, on the SFPU.

#include "api/compute/common.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/binop_with_scalar.h"
#include "api/compute/tile_move_copy.h"

void kernel_main() {
  constexpr uint32_t cb_x = 0;
  constexpr uint32_t cb_y = 1;
  constexpr uint32_t cb_result = 16;
  const auto alpha = get_common_arg_val<uint32_t>(0);

  compute_kernel_hw_startup(cb_x, cb_result);
  copy_init(cb_x);
  for (auto tile = get_arg_val<uint32_t>(0); tile < get_arg_val<uint32_t>(1); ++tile) {
    cb_wait_front(cb_x, 1);
    cb_wait_front(cb_y, 1);
    tile_regs_acquire();
    copy_tile(cb_x, 0, 0);
    copy_tile(cb_y, 0, 1);
    binop_with_scalar_tile_init();
    mul_unary_tile(0, alpha);
    add_binary_tile_init();
    add_binary_tile(0, 1, 0);
    tile_regs_commit();
    cb_pop_front(cb_x, 1);
    cb_pop_front(cb_y, 1);

    cb_reserve_back(cb_result, 1);
    tile_regs_wait();
    pack_tile(0, cb_result);
    tile_regs_release();
    cb_push_back(cb_result, 1);
  }
}
