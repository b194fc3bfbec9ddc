// Writes the pieces that clone_reader.cpp has read.

#include "api/dataflow/dataflow_api.h"

void kernel_main() {
  constexpr uint32_t cb_pieces = 0;
  const auto output = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0));
  const auto end = get_arg_val<uint32_t>(1);
  const auto page_bytes = get_arg_val<uint32_t>(2);
  const auto piece = get_arg_val<uint32_t>(3);

  for (auto page = get_arg_val<uint32_t>(0); page < end; ++page) {
    for (uint32_t done = 0; done < page_bytes; done += piece) {
      const uint32_t left = page_bytes - done;
      cb_wait_front(cb_pieces, 1);
      noc_async_write(get_read_ptr(cb_pieces), output.get_noc_addr(page, done),
                      left < piece ? left : piece);
      noc_async_writes_flushed();
      cb_pop_front(cb_pieces, 1);
    }
  }
  noc_async_write_barrier();
}
