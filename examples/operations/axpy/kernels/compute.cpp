// alpha * x + y for each of this core's tiles, on the SFPU.

#include "api/compute/common.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/binop_with_scalar.h"
#include "api/compute/tile_move_copy.h"
#include "api/dataflow/dataflow_buffer.h"
#include "experimental/kernel_args.h"

void kernel_main() {
  DataflowBuffer x(dfb::x);
  DataflowBuffer y(dfb::y);
  DataflowBuffer out(dfb::out);
  const uint32_t alpha = get_arg(args::alpha);

  compute_kernel_hw_startup(dfb::x, dfb::out);
  copy_init(dfb::x);
  for (uint32_t tile = 0; tile < get_arg(args::count); ++tile) {
    x.wait_front(1);
    y.wait_front(1);
    tile_regs_acquire();
    copy_tile(dfb::x, 0, 0);
    copy_tile(dfb::y, 0, 1);
    binop_with_scalar_tile_init();
    mul_unary_tile(0, alpha);
    add_binary_tile_init();
    add_binary_tile(0, 1, 0);
    tile_regs_commit();
    x.pop_front(1);
    y.pop_front(1);

    out.reserve_back(1);
    tile_regs_wait();
    pack_tile(0, dfb::out);
    tile_regs_release();
    out.push_back(1);
  }
}
