// Reads this core's tiles of x and y.

#include "api/dataflow/dataflow_api.h"

// [reader]
void kernel_main() {
  constexpr uint32_t cb_x = 0;
  constexpr uint32_t cb_y = 1;
  constexpr auto x_args = TensorAccessorArgs<0>();
  constexpr auto y_args = TensorAccessorArgs<x_args.next_compile_time_args_offset()>();
  const auto x = TensorAccessor(x_args, get_common_arg_val<uint32_t>(0));
  const auto y = TensorAccessor(y_args, get_common_arg_val<uint32_t>(1));

  for (auto tile = get_arg_val<uint32_t>(0); tile < get_arg_val<uint32_t>(1); ++tile) {
    cb_reserve_back(cb_x, 1);
    cb_reserve_back(cb_y, 1);
    noc_async_read_page(tile, x, get_write_ptr(cb_x));
    noc_async_read_page(tile, y, get_write_ptr(cb_y));
    noc_async_read_barrier();
    cb_push_back(cb_x, 1);
    cb_push_back(cb_y, 1);
  }
}
// [end]
