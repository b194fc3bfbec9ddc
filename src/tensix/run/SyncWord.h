// A word of L1 that kernels synchronise by: a semaphore, or any word that is signalled or waited
// for. Each change carries its author's vector clock. A wait acquires those of the changes that it
// needed, and not of those that happened to arrive as well.
#pragma once

#include "tensix/run/Processor.h"

#include <functional>

namespace tw::tensix {

class SyncWord {
public:
  SyncWord(Core& home, uint32_t address, uint32_t number)
      : home(home), address(address), number(number) {}

  /// Notes a change, just before it is made, by a processor on `node`.
  void change(Cycles time, NodeId node, VectorClock vectorClock, uint32_t nodes);

  /// Orders the processor after the changes since which `holds` has been true of the word.
  void acquire(Processor& self, const std::function<bool(uint32_t)>& holds);

  /// Whether some change has not been acquired.
  bool hasNews() const { return !changes.empty(); }

  Core& home;
  const uint32_t address;
  const uint32_t number; ///< Among the words of its core.
  CallSite latestPacket; ///< That has changed it from another chip, if any.

private:
  static constexpr size_t kChangesKept = 1024;

  struct Change {
    uint32_t before;
    NodeId node;
    Handover left;
  };

  void fold(size_t count, uint32_t nodes);

  Handover folded;             ///< The changes that someone has acquired.
  std::vector<Change> changes; ///< The later ones.
};

} // namespace tw::tensix
