// Reads or writes COUNT pages of DRAM, then waits for all of them: one page over and over, which
// keeps to one bank, or if INTERLEAVED one after another.
// Runtime arguments: the tensor's address, and the first page.

#include "api/dataflow/dataflow_api.h"

void kernel_main() {
  const auto tensor = TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), BYTES);
  const uint32_t first = get_arg_val<uint32_t>(1);
  const uint32_t local = get_write_ptr(0);
  uint64_t page = tensor.get_noc_addr(first);
  for (uint32_t i = 0; i < COUNT; ++i) {
    if (INTERLEAVED && i != 0)
      page = tensor.get_noc_addr(first + i);
    if constexpr (WRITES)
      noc_async_write(local, page, BYTES);
    else
      noc_async_read(page, local, BYTES);
  }
  if constexpr (WRITES)
    noc_async_write_barrier();
  else
    noc_async_read_barrier();
}
