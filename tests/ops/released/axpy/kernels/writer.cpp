// Writes this core's tiles of the result.

#include "api/dataflow/dataflow_api.h"

void kernel_main() {
  constexpr uint32_t cb_result = 16;
  const auto result = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0));

  for (auto tile = get_arg_val<uint32_t>(0); tile < get_arg_val<uint32_t>(1); ++tile) {
    cb_wait_front(cb_result, 1);
    noc_async_write_page(tile, result, get_read_ptr(cb_result));
    noc_async_write_barrier();
    cb_pop_front(cb_result, 1);
  }
}
