// Sends a packet of each of its flows in turn, as fast as the routers take them. Each flow ends
// with an increment, and the kernel waits for those of the flows that come to its chip.

#include "fabric_route.h"

void kernel_main() {
  const auto packets = get_common_arg_val<uint32_t>(0);
  const auto bytes = get_common_arg_val<uint32_t>(1);
  const auto ended = get_common_arg_val<uint32_t>(2);
  const auto arrived = get_common_arg_val<uint32_t>(3);
  const uint32_t data = get_write_ptr(0);
  auto* headers = reinterpret_cast<Header*>(get_write_ptr(1));

  size_t next = 0;
  const auto awaited = get_arg_val<uint32_t>(next++);
  const auto flows = get_arg_val<uint32_t>(next++);
  const auto connections = get_arg_val<uint32_t>(next++);
  WorkerToFabricEdmSender senders[4];
  for (uint32_t i = 0; i < connections; ++i) {
    senders[i] = WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(next);
    senders[i].open();
  }
  WorkerToFabricEdmSender* senderOf[32];
  for (uint32_t flow = 0; flow < flows; ++flow) {
    senderOf[flow] = &senders[get_arg_val<uint32_t>(next++)];
    const auto x = get_arg_val<uint32_t>(next++);
    const auto y = get_arg_val<uint32_t>(next++);
    const uint64_t target = get_noc_addr(x, y, data);
    readRoute(headers + flow, next);
    if (COMMAND == 0)
      headers[flow].to_noc_unicast_write({target}, bytes);
    else if (COMMAND == 1)
      headers[flow].to_noc_fused_unicast_write_atomic_inc({target, get_noc_addr(x, y, arrived), 1},
                                                          bytes);
    else
      headers[flow].to_noc_unicast_scatter_write(
          {{target, target + bytes / 2}, {uint16_t(bytes / 2)}}, bytes);
  }

  for (uint32_t packet = 0; packet < packets; ++packet) {
    for (uint32_t flow = 0; flow < flows; ++flow) {
      riscv_wait(LOOP_CYCLES);
      senderOf[flow]->wait_for_empty_write_slot();
      senderOf[flow]->send_payload_without_header_non_blocking_from_address(data, bytes);
      sendHeader(*senderOf[flow], headers + flow);
    }
  }

  noc_async_writes_flushed();
  for (uint32_t flow = 0; flow < flows; ++flow) {
    headers[flow].to_noc_unicast_atomic_inc({get_noc_addr(ended), 1});
    senderOf[flow]->wait_for_empty_write_slot();
    sendHeader(*senderOf[flow], headers + flow);
  }
  for (uint32_t i = 0; i < connections; ++i)
    senders[i].close();
  noc_semaphore_wait_min(reinterpret_cast<volatile uint32_t*>(ended), awaited);
}
