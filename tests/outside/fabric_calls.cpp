// Sends every command of the fabric to the other of two chips, in each of four forms: whole or with
// state, and on a connection or through a manager. See fabric_calls.py for what must arrive.

#include "api/dataflow/dataflow_api.h"
#ifdef FABRIC_2D
#include "tt_metal/fabric/hw/inc/mesh/api.h"
using namespace tt::tt_fabric::mesh::experimental;
#else
#include "tt_metal/fabric/hw/inc/linear/api.h"
using namespace tt::tt_fabric::linear::experimental;
#endif
#include "tt_metal/fabric/hw/inc/fabric_config.h"

// A route goes before the other arguments in a mesh, and mostly after them on a line.
#if defined(FABRIC_2D) && MULTICAST
#define ONE other, 0, range,
#define EACH &range,
#elif defined(FABRIC_2D)
#define ONE other, 0,
#define EACH
#elif MULTICAST
#define ONE 1, 1,
#define EACH &hops, &hops,
#define LAST(route) , route, route
#else
#define ONE 1,
#define EACH &hops,
#define LAST(route) , route
#endif
#ifdef FABRIC_2D
#define WHOLE(call, ...)                                                                           \
  (managed ? call(manager, route, EACH __VA_ARGS__) : call(sender, header, ONE __VA_ARGS__))
#else
#define WHOLE(call, ...)                                                                           \
  (managed ? call(manager, route, __VA_ARGS__ LAST(&hops))                                         \
           : call(sender, header, __VA_ARGS__ LAST(hops)))
#endif
#define SET(call, ...)                                                                             \
  (managed ? call(manager, route, EACH __VA_ARGS__) : call(header, ONE __VA_ARGS__))
#define WITH(call, ...)                                                                            \
  (managed ? call(manager, route, __VA_ARGS__) : call(sender, header, __VA_ARGS__))
#if MULTICAST
#define CALL(ending) fabric_multicast_noc_##ending
#else
#define CALL(ending) fabric_unicast_noc_##ending
#endif

void kernel_main() {
  constexpr uint32_t kRow = 256, kRows = 16;
  constexpr uint16_t kCut = 64;
  constexpr auto layout = TensorAccessorArgs<0>();
  size_t next = 0;
  const auto input = TensorAccessor(layout, get_arg_val<uint32_t>(next++), kRow);
  const auto output = TensorAccessor(layout, get_arg_val<uint32_t>(next++), kRow);
  const auto semaphore = get_arg_val<uint32_t>(next++);
  const auto other = get_arg_val<uint32_t>(next++);
  RoutingPlaneConnectionManager manager;
  open_connections(manager, 1, next);
  const uint8_t route = PacketHeaderPool::allocate_header_n(1);
  auto* header = PacketHeaderPool::allocate_header();
  auto* sender = &manager.get(0).sender;
#ifdef FABRIC_2D
  [[maybe_unused]] const MeshMcastRange range = {other == 1, other == 0, 0, 0};
#else
  uint8_t hops = 1;
#endif

  const uint32_t rows = get_write_ptr(0), words = rows + kRows * kRow;
  auto* word = reinterpret_cast<volatile uint32_t*>(words);
  auto* count = reinterpret_cast<volatile uint32_t*>(semaphore);
  for (uint32_t i = 0; i < kRow / 4; ++i)
    word[i] = 0;
  for (uint32_t row = 0; row < kRows; ++row)
    noc_async_read(input.get_noc_addr((1 - other) * (kRows + 1) + row), rows + row * kRow, kRow);
  noc_async_read_barrier();

  using Write = NocUnicastCommandHeader;
  using Fused = NocUnicastAtomicIncFusedCommandHeader;
  using Scatter = NocUnicastScatterCommandHeader;
  using FusedScatter = NocUnicastScatterAtomicIncFusedCommandHeader;
  using Set = NocUnicastInlineWriteCommandHeader;
  using Increment = NocUnicastAtomicIncCommandHeader;
  using FusedScatterMask = UnicastFusedScatterWriteAtomicIncUpdateMask;
  const uint64_t counter = safe_get_noc_addr(my_x[0], my_y[0], semaphore, 0);
  const auto flush = [] { noc_async_writes_flushed(); };

  bool managed = false; // The other chip says that it has begun.
  WHOLE(CALL(unicast_atomic_inc), Increment(counter, 1)), flush();
  noc_semaphore_wait_min(count, 1);

  for (uint32_t form = 0; form < 4; ++form) {
    managed = form % 2;
    const auto from = [&](uint32_t command) { return rows + (4 * command + form) * kRow; };
    const auto to = [&](uint32_t command, uint32_t offset = 0) {
      return output.get_noc_addr(4 * command + form, offset, edm_to_local_chip_noc);
    };
    const uint64_t slot = safe_get_noc_addr(my_x[0], my_y[0], words + 16 * form, 0);
    const uint32_t value = 1000 * other + form + 1;
    // The chunks change places.
    const Scatter chunks({to(2, kRow - kCut), to(2)}, {kCut});
    const FusedScatter fusedChunks({to(3, kRow - kCut), to(3)}, counter, {kCut}, 100);
    if (form < 2) {
      WHOLE(CALL(unicast_write), from(0), kRow, Write{to(0)}), flush();
      WHOLE(CALL(fused_unicast_with_atomic_inc), from(1), kRow, Fused(to(1), counter, 10)), flush();
      WHOLE(CALL(scatter_write), from(2), kRow, chunks), flush();
      WHOLE(CALL(unicast_inline_write), (Set{slot, value})), flush();
      WHOLE(CALL(fused_scatter_write_atomic_inc), from(3), kRow, fusedChunks), flush();
      WHOLE(CALL(unicast_atomic_inc), Increment(counter, 70000)), flush();
      continue;
    }
    // The state has no target, and the second call no value: its mask must keep the state's.
    SET(CALL(unicast_write_set_state) < UnicastWriteUpdateMask::PayloadSize >, nullptr, kRow);
    WITH(CALL(unicast_write_with_state) < UnicastWriteUpdateMask::DstAddr >, from(0), Write{to(0)});
    flush();
    SET(CALL(fused_unicast_with_atomic_inc_set_state) < UnicastFusedAtomicIncUpdateMask::All >,
        Fused(0, counter, 10), kRow);
    WITH(CALL(fused_unicast_with_atomic_inc_with_state) <
             UnicastFusedAtomicIncUpdateMask::WriteDstAddr >,
         from(1), Fused(to(1), 0, 0));
    flush();
    SET(CALL(scatter_write_set_state) < UnicastScatterWriteUpdateMask::All >,
        Scatter({0, 0}, {kCut}), kRow);
    WITH(CALL(scatter_write_with_state) < UnicastScatterWriteUpdateMask::DstAddrs >, from(2),
         Scatter({chunks.noc_address[0], chunks.noc_address[1]}));
    flush();
    SET(CALL(unicast_inline_write_set_state) < UnicastInlineWriteUpdateMask::All >,
        (Set{0, value}));
    WITH(CALL(unicast_inline_write_with_state) < UnicastInlineWriteUpdateMask::DstAddr >,
         (Set{slot, 0}));
    flush();
    SET(CALL(fused_scatter_write_atomic_inc_set_state) < FusedScatterMask::All >,
        FusedScatter({0, 0}, counter, {kCut}, 100), kRow);
    WITH(CALL(fused_scatter_write_atomic_inc_with_state) < FusedScatterMask::WriteDstAddrs >,
         from(3), FusedScatter({to(3, kRow - kCut), to(3)}, 0, {0}, 0));
    flush();
    SET(CALL(unicast_atomic_inc_set_state) < UnicastAtomicIncUpdateMask::All >,
        Increment(0, 70000));
    WITH(CALL(unicast_atomic_inc_with_state) < UnicastAtomicIncUpdateMask::DstAddr >,
         Increment(counter, 0));
    flush();
  }

  noc_semaphore_wait_min(count, 1 + 4 * 70110);
  word[16] = *count;
  word[17] = get_fabric_max_packet_size();
  word[18] = sizeof(PACKET_HEADER_TYPE);
  word[19] = get_next_hop_router_direction(0, other);
  noc_async_write(words, output.get_noc_addr(kRows), kRow);
  close_connections(manager);
}
