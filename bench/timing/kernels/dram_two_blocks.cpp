// Reads one page of DRAM COUNT times, and waits for each read only after starting the next.
// Runtime arguments: the tensor's address, and the page.

#include "api/dataflow/dataflow_api.h"

void kernel_main() {
  const auto tensor = TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), BYTES);
  const uint64_t page = tensor.get_noc_addr(get_arg_val<uint32_t>(1));
  noc_async_read_one_packet_set_state(page, BYTES);
  for (uint32_t i = 0; i < COUNT; ++i) {
    const uint32_t half = i % 2;
    noc_async_read_set_trid(1 + half);
    noc_async_read_one_packet_with_state(static_cast<uint32_t>(page),
                                         get_write_ptr(0) + half * BYTES);
    if (i != 0)
      noc_async_read_barrier_with_trid(2 - half);
  }
  noc_async_read_barrier();
}
