// One chip sends a packet, and its neighbour answers with the like. A packet is noticed by its
// increment if it is fused, and otherwise by its first word. Each kernel writes the cycles of its
// last round to its chip's tensor: those from the packet to the answer, or those of answering.

#include "fabric_route.h"

void kernel_main() {
  constexpr uint32_t kRounds = 3;
  const auto bytes = get_common_arg_val<uint32_t>(0);
  const auto semaphore = get_common_arg_val<uint32_t>(1);
  const uint32_t outgoing = get_write_ptr(0);
  const uint32_t incoming = get_write_ptr(1);
  auto* stamp = reinterpret_cast<volatile uint32_t*>(outgoing);
  auto* awaited = reinterpret_cast<volatile uint32_t*>(FUSED ? semaphore : incoming);

  size_t next = 0;
  const bool answers = get_arg_val<uint32_t>(next++);
  auto sender = WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(next);
  Header* header = PacketHeaderPool::allocate_header();
  readRoute(header, next);
  if (FUSED)
    header->to_noc_fused_unicast_write_atomic_inc(
        {get_noc_addr(incoming), get_noc_addr(semaphore), 1, false}, bytes);
  else
    header->to_noc_unicast_write({get_noc_addr(incoming)}, bytes);
  *reinterpret_cast<volatile uint32_t*>(incoming) = 0;
  sender.open();

  uint32_t cycles = 0;
  for (uint32_t round = 1; round <= kRounds; ++round) {
    noc_async_writes_flushed();
    *stamp = round;
    sender.wait_for_empty_write_slot();
    if (answers)
      noc_semaphore_wait(awaited, round);
    const uint32_t began = get_timestamp_32b();
    sender.send_payload_without_header_non_blocking_from_address(outgoing, bytes);
    sendHeader(sender, header);
    const uint32_t sent = get_timestamp_32b();
    if (!answers)
      noc_semaphore_wait(awaited, round);
    cycles = answers ? sent - began : get_timestamp_32b() - sent;
  }
  sender.close();

  *stamp = cycles;
  const TensorAccessor result(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(2));
  noc_async_write_page(0, result, outgoing);
  noc_async_write_barrier();
}
