// Sends COUNT unlinked multicasts to a rectangle, then waits for all of them.

#include "api/dataflow/dataflow_api.h"

void kernel_main() {
  const uint32_t source = get_write_ptr(0);
  const uint64_t rectangle =
      get_noc_multicast_addr(FIRST_X, FIRST_Y, LAST_X, LAST_Y, get_write_ptr(1));
  for (uint32_t i = 0; i < COUNT; ++i) {
    if constexpr (LOOPBACK)
      noc_async_write_multicast_loopback_src(source, rectangle, BYTES, RECEIVERS);
    else
      noc_async_write_multicast(source, rectangle, BYTES, RECEIVERS);
  }
  noc_async_write_barrier();
}
