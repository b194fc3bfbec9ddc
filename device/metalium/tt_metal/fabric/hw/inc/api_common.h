// What linear/api.h and mesh/api.h share. Each has three calls for a command: one sends a packet,
// one sets a header up (`_set_state`), and one changes some of its fields and sends it
// (`_with_state`). Each call takes a connection and a header, or a manager and a route of the
// header pool. None of them flushes.
#pragma once

#include "tt_metal/fabric/hw/inc/edm_fabric/routing_plane_connection_manager.hpp"
#include "tt_metal/fabric/hw/inc/packet_header_pool.h"
#include "tt_metal/fabric/hw/inc/tt_fabric_api.h"
#include "tt_metal/fabric/hw/inc/tt_fabric_mux_v2_sender.hpp"

namespace tt::tt_fabric::common::experimental {

template <uint8_t Noc = noc_index, bool SemaphoresAreAddresses = false>
ALWI void open_connections(RoutingPlaneConnectionManager& manager, uint32_t count, size_t& index) {
  using Manager = RoutingPlaneConnectionManager;
  manager =
      Manager::build_from_args<Manager::BUILD_AND_OPEN_CONNECTION, Noc, SemaphoresAreAddresses>(
          index, count);
}

template <uint8_t Noc = noc_index>
ALWI void close_connections(RoutingPlaneConnectionManager& manager) {
  manager.close<Noc>();
}

} // namespace tt::tt_fabric::common::experimental

namespace tw::fabric {

using Header = volatile PACKET_HEADER_TYPE;
using Manager = tt::tt_fabric::RoutingPlaneConnectionManager;

ALWI void send(auto* sender, Header* header) {
  sender->wait_for_empty_write_slot();
  sender->send_payload_non_blocking_from_address(reinterpret_cast<uintptr_t>(header),
                                                 sizeof(Header));
}

ALWI void send(auto* sender, Header* header, uint32_t source, uint32_t size) {
  sender->wait_for_empty_write_slot();
  sender->send_current_slot_non_blocking(source, size, reinterpret_cast<uintptr_t>(header));
}

/// Passes each connection of the manager, its header of the route, and their index.
ALWI void forEach(Manager& manager, uint8_t route, auto visit) {
  for (uint8_t i = 0, count = PacketHeaderPool::get_num_headers(route); i < count; ++i)
    visit(manager.get(i), PacketHeaderPool::header_table[route].first + i, i);
}

} // namespace tw::fabric

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TW_WITH_STATE(name, Mask, PAYLOAD)                                                         \
  template <Mask Fields = Mask::None, typename Sender, typename Command = std::nullptr_t>          \
  ALWI void name(Sender* sender, tw::fabric::Header* header,                                       \
                 PAYLOAD(uint32_t source, ) Command command =                                      \
                     nullptr PAYLOAD(, uint16_t size = 0)) {                                       \
    tw::fabric::update<Fields>(header, command, 0 PAYLOAD(+size));                                 \
    tw::fabric::send(sender, header PAYLOAD(, source, header->payload_size_bytes));                \
  }                                                                                                \
  template <Mask Fields = Mask::None, typename Command = std::nullptr_t>                           \
  ALWI void name(tw::fabric::Manager& manager, uint8_t route,                                      \
                 PAYLOAD(uint32_t source, ) Command command =                                      \
                     nullptr PAYLOAD(, uint16_t size = 0)) {                                       \
    tw::fabric::forEach(manager, route, [&](auto& slot, auto* header, uint8_t) {                   \
      name<Fields>(&slot.sender, header, PAYLOAD(source, ) command PAYLOAD(, size));               \
    });                                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
