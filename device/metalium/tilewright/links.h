// How kernels and the simulator name the Ethernet links of a chip.
#pragma once

#include <stdint.h>

namespace tw::abi {

/// East is towards higher columns of the mesh, and south towards higher rows.
enum class Direction : uint8_t { East, West, North, South };
inline constexpr uint32_t kDirections = 4;

/// Between two neighbours.
inline constexpr uint32_t kMostLinks = 4;
inline constexpr uint32_t kConnections = kDirections * kMostLinks;

constexpr uint32_t connectionTo(Direction direction, uint32_t link) {
  return static_cast<uint32_t>(direction) * kMostLinks + link;
}
constexpr Direction directionOf(uint32_t connection) {
  return static_cast<Direction>(connection / kMostLinks);
}

} // namespace tw::abi
