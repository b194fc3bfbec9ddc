// The ways that packets take.
#pragma once

#include "tensix/fabric/Topology.h"
#include "tilewright/packet.h"

#include <vector>

namespace tw::tensix {

/// One link that a packet crosses. A route is a tree of them, with each after its parent.
struct Hop {
  static constexpr uint16_t kFirst = 0xFFFF;

  uint16_t parent = kFirst;
  uint8_t from = 0;
  uint8_t to = 0;
  Direction direction = Direction::East;
  bool delivers = false; ///< The chip that it leads to receives the packet.
};
using Route = std::vector<Hop>;

/// For a packet that leaves `from` in a direction. Throws `Error` if there is no such way.
Route routeOf(const Topology& topology, uint32_t from, Direction direction,
              const abi::PacketHeader& header);

} // namespace tw::tensix
