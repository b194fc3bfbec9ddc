// The memory that a launch can change, as it is before the launch and after it.
#pragma once

#include "tensix/run/Machine.h"

namespace tw::tensix::precision {

class Checkpoints {
public:
  enum Moment : uint8_t { kBefore, kAfter };

  /// Saves it for `kBefore`. The machine has not started.
  explicit Checkpoints(Machine& machine);
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;

  /// Adds each further tensor that the kernels of this machine reach.
  void watch(Machine& machine);
  void saveAfter();
  void restore(Moment moment) const;

  /// Those of the launch, in its order and each once, and then the further ones.
  std::span<Buffer* const> tensors() const { return all; }
  /// Whether the page holds what it did before the launch.
  bool isAsBefore(size_t tensor, const std::byte* page) const;

private:
  /// Equal pieces of memory, `stride` bytes apart.
  struct Region {
    std::byte* first;
    size_t stride;
    size_t bytes;
    size_t pieces;
    std::array<std::vector<std::byte>, 2> contents;

    void save(Moment moment);
    void restore(Moment moment) const;
  };

  void add(Buffer& tensor);

  std::vector<Buffer*> all;
  std::vector<Region> ofTensors;
  std::vector<std::array<UnwrittenPages, 2>> unwritten;
  Region buffers;
  bool hasEnded = false;
};

} // namespace tw::tensix::precision
