// All that is needed to repeat a launch on another stack, and to compare the outcome.
#pragma once

#include "support/Program.h"
#include "tensix/chip/Buffer.h"

namespace tw::tensix {

struct Snapshot {
  struct Tensor {
    std::string name;
    Buffer::Contents contents;
    MemorySpace space;
    uint32_t address;
    std::optional<Sharding> sharding;
    /// The elements in row-major order, padding included. Block floats are float32.
    std::vector<std::byte> before;
    std::vector<std::byte> after;
  };

  std::string chip;
  Program program;
  /// Each once: the launch's, and then any other whose address is among a kernel's arguments.
  std::vector<Tensor> tensors;
  std::vector<uint32_t> arguments; ///< For each tensor of the launch, its place among those.
  bool bitForBit = false;          ///< The chip should give the same bytes.
  std::map<std::string, std::string> headers; ///< By path: all but the kernel API's own.
};

} // namespace tw::tensix
