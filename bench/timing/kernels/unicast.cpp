// Reads or writes the L1 of each peer COUNT times, then waits for all of it.
// Runtime arguments: the offset of this core's bytes in a peer, then x << 16 | y of each peer.

#include "api/dataflow/dataflow_api.h"

void kernel_main() {
  const uint32_t local = get_write_ptr(0);
  const uint32_t remote = get_write_ptr(1) + get_arg_val<uint32_t>(0);
  for (uint32_t peer = 0; peer < PEERS; ++peer) {
    const uint32_t place = get_arg_val<uint32_t>(1 + peer);
    const uint64_t address = get_noc_addr(place >> 16, place & 0xFFFF, remote);
    if constexpr (WITH_STATE)
      noc_async_read_one_packet_set_state(address, BYTES);
    for (uint32_t i = 0; i < COUNT; ++i) {
      if constexpr (WRITES)
        noc_async_write(local, address, BYTES);
      else if constexpr (WITH_STATE)
        noc_async_read_one_packet_with_state(remote, local);
      else
        noc_async_read(address, local, BYTES);
    }
  }
  if constexpr (WRITES)
    noc_async_write_barrier();
  else
    noc_async_read_barrier();
}
