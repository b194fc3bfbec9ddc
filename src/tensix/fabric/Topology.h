// The chips of a mesh, the links between them, and the ways that packets take.
#pragma once

#include "tilewright/packet.h"

#include <optional>
#include <string_view>
#include <vector>

namespace tw::tensix {

using abi::Direction;

/// "east".
std::string_view nameOf(Direction direction);

/// On a line or a ring, a packet goes straight on for a number of hops. In the others it names a
/// chip, and may turn.
enum class FabricConfig : uint8_t { Disabled, Line, Ring, Mesh, TorusX, TorusY, TorusXY };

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

/// Chips are numbered row by row.
struct Topology {
  static constexpr uint32_t kMostChips = 256;

  uint32_t rows = 1;
  uint32_t columns = 1;
  FabricConfig config = FabricConfig::Disabled;
  uint32_t packetBytes = 0; ///< The largest payload; 0 for the chip's usual one.

  uint32_t chips() const { return rows * columns; }
  bool isTwoDimensional() const { return config >= FabricConfig::Mesh; }
  /// Whether the two ends of the rows, or of the columns, have links of their own.
  bool wraps(Direction direction) const;
  std::optional<uint32_t> neighbour(uint32_t chip, Direction direction) const;
  /// The first hop of the shortest way. There is none from a chip to itself, nor on a line or a
  /// ring between chips that share neither a row nor a column.
  std::optional<Direction> directionTo(uint32_t from, uint32_t to) const;

  /// For a packet that leaves `from` in a direction. Throws `Error` if there is no such way.
  Route route(uint32_t from, Direction direction, const abi::PacketHeader& header) const;
};

} // namespace tw::tensix
