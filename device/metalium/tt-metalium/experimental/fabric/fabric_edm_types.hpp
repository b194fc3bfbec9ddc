// Small types of the fabric that kernels share with the host.
#pragma once

#include <cstdint>

namespace tt::tt_fabric {

enum class Topology : uint8_t { NeighborExchange, Linear, Ring, Mesh, Torus };

constexpr bool is_2D_topology(Topology topology) { return topology >= Topology::Mesh; }
constexpr bool is_ring_or_torus(Topology topology) {
  return topology == Topology::Ring || topology == Topology::Torus;
}

struct WorkerXY {
  constexpr WorkerXY() = default;
  constexpr WorkerXY(uint16_t x, uint16_t y) : x(x), y(y) {}

  static constexpr WorkerXY from_uint32(uint32_t word) { return WorkerXY(word, word >> 16); }
  constexpr uint32_t to_uint32() const { return uint32_t{y} << 16 | x; }
  constexpr bool operator==(const WorkerXY&) const = default;

  uint16_t x = 0;
  uint16_t y = 0;
};

} // namespace tt::tt_fabric
