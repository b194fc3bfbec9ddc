// The chips of a mesh, and the links between them.
#pragma once

#include "tilewright/links.h"

#include <optional>
#include <string_view>

namespace tw::tensix {

using abi::Direction;

/// "east".
std::string_view nameOf(Direction direction);

/// On a line or a ring, a packet goes straight on for a number of hops. In the others it names a
/// chip, and may turn. With `Neighbours`, routers forward nothing. The values are Metalium's.
enum class FabricConfig : uint8_t {
  Disabled,
  Neighbours,
  Line,
  Ring,
  Mesh,
  TorusX,
  TorusY,
  TorusXY
};

/// Chips are numbered row by row.
struct Topology {
  static constexpr uint32_t kMostChips = 256;

  uint32_t rows = 1;
  uint32_t columns = 1;
  FabricConfig config = FabricConfig::Disabled;
  uint32_t packetBytes = 0; ///< The largest payload; 0 for the chip's usual one.
  uint32_t links = 0;       ///< The most that are used between two neighbours; 0 for all.

  uint32_t chips() const { return rows * columns; }
  bool isTwoDimensional() const { return config >= FabricConfig::Mesh; }
  /// Whether the two ends of the rows, or of the columns, have links of their own.
  bool wraps(Direction direction) const;
  std::optional<uint32_t> neighbour(uint32_t chip, Direction direction) const;
  /// The first hop of the shortest way. There is none from a chip to itself, nor on a line or a
  /// ring between chips that share neither a row nor a column.
  std::optional<Direction> directionTo(uint32_t from, uint32_t to) const;

  bool operator==(const Topology&) const = default;
};

} // namespace tw::tensix
