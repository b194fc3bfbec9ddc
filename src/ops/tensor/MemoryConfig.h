#pragma once

#include "tensix/chip/Buffer.h"

namespace tw::ops {

/// Where on a device a tensor lies.
struct MemoryConfig {
  tensix::MemorySpace space = tensix::MemorySpace::Dram;
  std::vector<tensix::Coord> shardCores;   ///< Empty if the tensor is interleaved.
  std::array<uint32_t, 2> shardShape = {}; ///< In elements.

  bool isSharded() const { return !shardCores.empty(); }
  bool operator==(const MemoryConfig&) const = default;
};

} // namespace tw::ops
