// Packets across a mesh or a torus; see api_common.h. A unicast names a chip and its mesh, and a
// multicast adds its extents. A manager knows the chip of each of its connections.
#pragma once

#include "tt_metal/fabric/hw/inc/api_common.h"
#include "tt_metal/fabric/hw/inc/linear/addrgen_api.h"

using namespace tt::tt_fabric::common::experimental;

namespace tt::tt_fabric::mesh::experimental {

struct MeshMcastRange {
  uint8_t e;
  uint8_t w;
  uint8_t n;
  uint8_t s;
};

static_assert(std::is_same_v<PACKET_HEADER_TYPE, HybridMeshPacketHeader>,
              "mesh/api.h needs a fabric of two dimensions, such as FABRIC_2D");

ALWI void setRoute(tw::fabric::Header* header, uint16_t chip, uint16_t mesh) {
  fabric_set_unicast_route(header, chip, mesh);
}

ALWI void setRoute(tw::fabric::Header* header, uint16_t chip, uint16_t mesh,
                   const MeshMcastRange& range) {
  fabric_set_mcast_route(header, chip, mesh, range.e, range.w, range.n, range.s);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TW_WITHOUT_PAGES(name)                                                                     \
  template <auto... Fields, typename... Arguments>                                                 \
    requires(tw::AddressGenerator<Arguments> || ...)                                               \
  void name(Arguments&&...) {                                                                      \
    static_assert(false, "Tilewright does not implement " #name " with an address generator; "     \
                         "pass a command that holds the page's address");                          \
  }

// `RANGE` keeps its arguments only for a multicast.
#define TW_CALLS(RANGE, name, method, Command, Mask, type, PAYLOAD)                                \
  template <typename Sender, bool SetsRoute = true>                                                \
  ALWI void name(Sender* sender, tw::fabric::Header* header, uint8_t chip, uint16_t mesh,          \
                 RANGE(const MeshMcastRange& range, ) PAYLOAD(uint32_t source, uint32_t size, )    \
                     Command command) {                                                            \
    if constexpr (SetsRoute)                                                                       \
      setRoute(header, chip, mesh RANGE(, range));                                                 \
    header->method(command PAYLOAD(, size));                                                       \
    tw::fabric::send(sender, header PAYLOAD(, source, size));                                      \
  }                                                                                                \
  template <bool SetsRoute = true>                                                                 \
  ALWI void name(tw::fabric::Manager& manager, uint8_t route,                                      \
                 RANGE(const MeshMcastRange* ranges, ) PAYLOAD(uint32_t source, uint32_t size, )   \
                     Command command) {                                                            \
    tw::fabric::forEach(manager, route, [&](auto& slot, auto* header, uint8_t i) {                 \
      name<tw::fabric::Manager::Sender, SetsRoute>(                                                \
          &slot.sender, header, slot.dst_dev_id, slot.dst_mesh_id,                                 \
          RANGE(ranges[i], ) PAYLOAD(source, size, ) command);                                     \
    });                                                                                            \
  }                                                                                                \
  template <Mask Fields = Mask::None, typename Given = std::nullptr_t>                             \
  ALWI void name##_set_state(tw::fabric::Header* header, uint8_t chip, uint16_t mesh,              \
                             RANGE(const MeshMcastRange& range, ) Given command =                  \
                                 nullptr PAYLOAD(, uint16_t size = 0))                             \
    requires(!tw::AddressGenerator<Given>)                                                         \
  {                                                                                                \
    setRoute(header, chip, mesh RANGE(, range));                                                   \
    header->noc_send_type = type;                                                                  \
    tw::fabric::update<Fields>(header, command, 0 PAYLOAD(+size));                                 \
  }                                                                                                \
  template <Mask Fields = Mask::None, typename Given = std::nullptr_t>                             \
  ALWI void name##_set_state(tw::fabric::Manager& manager, uint8_t route,                          \
                             RANGE(const MeshMcastRange* ranges, ) Given command =                 \
                                 nullptr PAYLOAD(, uint16_t size = 0)) {                           \
    tw::fabric::forEach(manager, route, [&](auto& slot, auto* header, uint8_t i) {                 \
      name##_set_state<Fields>(header, slot.dst_dev_id, slot.dst_mesh_id,                          \
                               RANGE(ranges[i], ) command PAYLOAD(, size));                        \
    });                                                                                            \
  }                                                                                                \
  TW_WITH_STATE(name##_with_state, Mask, PAYLOAD)                                                  \
  PAYLOAD(TW_WITHOUT_PAGES(name) TW_WITHOUT_PAGES(name##_set_state)                                \
              TW_WITHOUT_PAGES(name##_with_state))
// NOLINTEND(bugprone-macro-parentheses)
#define TW_BOTH(ending, ...)                                                                       \
  TW_CALLS(TW_DROP, fabric_unicast_noc_##ending, __VA_ARGS__)                                      \
  TW_CALLS(TW_KEEP, fabric_multicast_noc_##ending, __VA_ARGS__)
TW_FABRIC_COMMANDS(TW_BOTH)
#undef TW_BOTH
#undef TW_CALLS
#undef TW_WITHOUT_PAGES

} // namespace tt::tt_fabric::mesh::experimental
