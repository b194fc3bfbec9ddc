// Routes: the chips that a packet goes to.
#pragma once

#include "hostdev/fabric_edm_packet_header.hpp"

using namespace tt::tt_fabric;

namespace tt::tt_fabric {

ALWI eth_chan_directions get_next_hop_router_direction(uint32_t mesh, uint32_t chip) {
  tw::check(mesh == 0);
  return eth_chan_directions(tw::host::fabricDirectionTo(chip));
}

/// Of the first of a connection's arguments.
ALWI uint8_t get_router_direction(uint32_t channel) {
  return uint8_t(tw::abi::directionOf(channel));
}

/// On a line. The target is a number of hops, or a chip whose number differs by that much.
template <bool TargetIsChip = true, bool Compressed = true>
ALWI bool fabric_set_unicast_route(volatile LowLatencyPacketHeader* header, uint16_t target) {
  if constexpr (TargetIsChip) {
    const uint32_t here = tw::host::fabricProperty(uint32_t(tw::abi::FabricProperty::Chip));
    target = here > target ? here - target : target - here;
  }
  header->reach(target, 1);
  return true;
}

template <typename Bits>
ALWI void fabric_set_sparse_multicast_route(volatile LowLatencyPacketHeader* header, Bits hops) {
  header->reach(hops);
}

ALWI bool fabric_set_unicast_route(volatile HybridMeshPacketHeader* header, uint16_t chip,
                                   uint16_t mesh) {
  header->routing_fields.value = tw::abi::PacketHeader::kToChip;
  header->dst_start_chip_id = chip;
  header->dst_start_mesh_id = mesh;
  return true;
}

ALWI void fabric_set_single_hop_unicast_route(volatile HybridMeshPacketHeader* header,
                                              uint16_t chip, uint16_t mesh) {
  fabric_set_unicast_route(header, chip, mesh);
}

ALWI void fabric_set_single_hop_unicast_route_from_direction(
    volatile HybridMeshPacketHeader* header, eth_chan_directions, uint16_t chip, uint16_t mesh) {
  fabric_set_unicast_route(header, chip, mesh);
}

/// The extents count from the sender, whatever `chip` is. The packet goes east, or west; or it goes
/// north or south, and each chip that it passes sends it on to the east and the west.
ALWI void fabric_set_mcast_route(volatile HybridMeshPacketHeader* header, uint16_t chip,
                                 uint16_t mesh, uint16_t east, uint16_t west, uint16_t north,
                                 uint16_t south) {
  header->routing_fields.value = tw::abi::PacketHeader::kToRectangle;
  header->dst_start_chip_id = chip;
  header->dst_start_mesh_id = mesh;
  header->mcast_params[EAST] = east;
  header->mcast_params[WEST] = west;
  header->mcast_params[NORTH] = north;
  header->mcast_params[SOUTH] = south;
}

} // namespace tt::tt_fabric
