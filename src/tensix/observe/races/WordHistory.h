// Races on the words that kernels synchronise by. Unordered accesses are their purpose, so two of
// them race only if their order changes the outcome: increments commute, and a reset does not.
#pragma once

#include "tensix/run/SyncWord.h"

namespace tw::tensix {

class WordHistory {
public:
  /// `Set` and `Increment` go over the NoC. `Await` is a wait for equality that has ended.
  enum class Act : uint8_t { Increment, Set, Store, Await };

  explicit WordHistory(size_t nodes) : byNode(nodes) {}

  /// `value` is the one set or awaited.
  void act(const Processor& self, const SyncWord& word, Act act, uint32_t value = 0);

private:
  struct Mark {
    const Processor* by;
    Act act;
    uint32_t value;
    uint32_t site;
    Epoch epoch;
  };

  static void report(const Processor& self, const SyncWord& word, const Mark& earlier,
                     const Mark& later);

  /// By node and word: the latest act of each kind by each processor.
  std::vector<std::vector<std::vector<Mark>>> byNode;
};

} // namespace tw::tensix
