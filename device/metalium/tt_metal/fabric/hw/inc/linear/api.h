// Packets along a line or a ring; see api_common.h. A unicast counts hops. A multicast counts the
// hops to its first chip, and then its chips. With a manager, each of those is an array.
#pragma once

#include "tt_metal/fabric/hw/inc/api_common.h"

using namespace tt::tt_fabric::common::experimental;

namespace tt::tt_fabric::linear::experimental {

// In two dimensions, a manager's connections know their chips, and hops are not counted.

ALWI void fabric_set_unicast_route(tw::fabric::Manager& manager, tw::fabric::Header* header,
                                   uint8_t i) {
#ifdef FABRIC_2D
  tt_fabric::fabric_set_unicast_route(header, manager.get(i).dst_dev_id,
                                      manager.get(i).dst_mesh_id);
#endif
}

ALWI void fabric_set_mcast_route(tw::fabric::Manager& manager, tw::fabric::Header* header,
                                 const uint8_t* range, uint8_t i) {
#ifdef FABRIC_2D
  const auto& slot = manager.get(i);
  const auto along = [&](uint8_t direction) { return slot.tag == direction ? range[i] : 0; };
  if (range[i] != 0)
    tt_fabric::fabric_set_mcast_route(header, slot.dst_dev_id, slot.dst_mesh_id, along(EAST),
                                      along(WEST), along(NORTH), along(SOUTH));
#endif
}

// Of a kind of route: its parameters, those for a manager, the ones of connection `i` among those,
// and how it goes into a header.
#define TW_unicast_ONE uint8_t hops
#define TW_unicast_EACH uint8_t* hops
#define TW_unicast_AT hops[i]
#define TW_unicast_SET header->to_chip_unicast(hops)
#define TW_unicast_SET_2D fabric_set_unicast_route(manager, header, i)
#define TW_multicast_ONE uint8_t start, uint8_t range
#define TW_multicast_EACH uint8_t *start, uint8_t *range
#define TW_multicast_AT start[i], range[i]
#define TW_multicast_SET header->to_chip_multicast({start, range})
#define TW_multicast_SET_2D fabric_set_mcast_route(manager, header, range, i)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TW_CALLS(cast, name, method, Command, Mask, type, PAYLOAD)                                 \
  template <typename Sender>                                                                       \
  ALWI void name(Sender* sender, tw::fabric::Header* header,                                       \
                 PAYLOAD(uint32_t source, uint32_t size, ) Command command, TW_##cast##_ONE) {     \
    TW_##cast##_SET;                                                                               \
    header->method(command PAYLOAD(, size));                                                       \
    tw::fabric::send(sender, header PAYLOAD(, source, size));                                      \
  }                                                                                                \
  ALWI void name(tw::fabric::Manager& manager, uint8_t route,                                      \
                 PAYLOAD(uint32_t source, uint32_t size, ) Command command, TW_##cast##_EACH) {    \
    tw::fabric::forEach(manager, route, [&](auto& slot, auto* header, uint8_t i) {                 \
      TW_##cast##_SET_2D;                                                                          \
      name(&slot.sender, header, PAYLOAD(source, size, ) command, TW_##cast##_AT);                 \
    });                                                                                            \
  }                                                                                                \
  template <Mask Fields = Mask::None, typename Given = std::nullptr_t>                             \
  ALWI void name##_set_state(tw::fabric::Header* header, TW_##cast##_ONE,                          \
                             Given command = nullptr PAYLOAD(, uint16_t size = 0)) {               \
    TW_##cast##_SET;                                                                               \
    header->noc_send_type = type;                                                                  \
    tw::fabric::update<Fields>(header, command, 0 PAYLOAD(+size));                                 \
  }                                                                                                \
  template <Mask Fields = Mask::None, typename Given = std::nullptr_t>                             \
  ALWI void name##_set_state(tw::fabric::Manager& manager, uint8_t route, TW_##cast##_EACH,        \
                             Given command = nullptr PAYLOAD(, uint16_t size = 0)) {               \
    tw::fabric::forEach(manager, route, [&](auto&, auto* header, uint8_t i) {                      \
      TW_##cast##_SET_2D;                                                                          \
      name##_set_state<Fields>(header, TW_##cast##_AT, command PAYLOAD(, size));                   \
    });                                                                                            \
  }                                                                                                \
  TW_WITH_STATE(name##_with_state, Mask, PAYLOAD)
// NOLINTEND(bugprone-macro-parentheses)
#define TW_BOTH(ending, ...)                                                                       \
  TW_CALLS(unicast, fabric_unicast_noc_##ending, __VA_ARGS__)                                      \
  TW_CALLS(multicast, fabric_multicast_noc_##ending, __VA_ARGS__)
TW_FABRIC_COMMANDS(TW_BOTH)
#undef TW_BOTH
#undef TW_CALLS

/// Bit n of `hops` asks for the chip that is n + 1 hops away.
template <typename Sender>
ALWI void fabric_sparse_multicast_noc_unicast_write(Sender* sender, tw::fabric::Header* header,
                                                    uint32_t source, uint32_t size,
                                                    NocUnicastCommandHeader command,
                                                    uint16_t hops) {
  header->to_chip_sparse_multicast({hops})->to_noc_unicast_write(command, size);
  tw::fabric::send(sender, header, source, size);
}

ALWI void fabric_sparse_multicast_noc_unicast_write(tw::fabric::Manager& manager, uint8_t route,
                                                    uint32_t source, uint32_t size,
                                                    NocUnicastCommandHeader command,
                                                    uint16_t* hops) {
  tw::fabric::forEach(manager, route, [&](auto& slot, auto* header, uint8_t i) {
    fabric_sparse_multicast_noc_unicast_write(&slot.sender, header, source, size, command, hops[i]);
  });
}

} // namespace tt::tt_fabric::linear::experimental
