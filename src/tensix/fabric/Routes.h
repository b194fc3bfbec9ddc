// The ways that packets take.
#pragma once

#include "tensix/fabric/Topology.h"

#include <array>
#include <variant>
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

/// On a line or a ring. Bit n asks for the chip that is n + 1 hops along the connection.
struct Straight {
  uint64_t hops = 0;
};
struct ToChip {
  uint32_t chip = 0;
};
/// How far a multicast spreads from its sender in each `Direction`.
struct Rectangle {
  std::array<uint32_t, abi::kDirections> extents = {};
};
using Destination = std::variant<Straight, ToChip, Rectangle>;

/// For a packet that leaves `from` in a direction. Throws `Error` if there is no such way.
Route routeOf(const Topology& topology, uint32_t from, Direction direction,
              const Destination& destination);

} // namespace tw::tensix
