// Sends a chip's rows to the next chip of a ring, and waits for those of the chip before.

#include "api/dataflow/dataflow_api.h"
#include "tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_worker_adapters.hpp"
#include "tt_metal/fabric/hw/inc/linear/addrgen_api.h"
#include "tt_metal/fabric/hw/inc/packet_header_pool.h"
#include "tt_metal/fabric/hw/inc/tt_fabric_api.h"

void kernel_main() {
  constexpr uint32_t kBatch = 8;
  constexpr auto layout = TensorAccessorArgs<0>();
  size_t next = 0;
  const auto rows = get_arg_val<uint32_t>(next++);
  const auto bytes = get_arg_val<uint32_t>(next++);
  const auto source = TensorAccessor(layout, get_arg_val<uint32_t>(next++), bytes);
  const auto result = TensorAccessor(layout, get_arg_val<uint32_t>(next++), bytes);
  const auto semaphore = get_arg_val<uint32_t>(next++);
  auto link = WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(next);

  auto* header = PacketHeaderPool::allocate_header();
  fabric_set_unicast_route<false>(header, 1);
  link.open();

  const uint32_t buffer = get_write_ptr(0);
  for (uint32_t row = 0; row < rows; ++row) {
    if (row % kBatch == 0) {
      for (uint32_t i = 0; i < std::min(kBatch, rows - row); ++i)
        noc_async_read_page(row + i, source, buffer + i * bytes);
      noc_async_read_barrier();
    }
    linear::to_noc_unicast_write(header, row, result);
    link.wait_for_empty_write_slot();
    link.send_payload_without_header_non_blocking_from_address(buffer + row % kBatch * bytes,
                                                               bytes);
    link.send_payload_flush_blocking_from_address(uint32_t(header), sizeof(PACKET_HEADER_TYPE));
  }

  // The increment flushes: it lands after all the rows. The same core has the semaphore there.
  header->to_noc_unicast_atomic_inc({get_noc_addr(semaphore), 1});
  link.wait_for_empty_write_slot();
  link.send_payload_flush_blocking_from_address(uint32_t(header), sizeof(PACKET_HEADER_TYPE));
  link.close();
  noc_semaphore_wait(reinterpret_cast<volatile uint32_t*>(semaphore), 1);
}
