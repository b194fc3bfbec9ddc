// A word of L1 that kernels synchronise by: a semaphore, or any word that is signalled or waited
// for. Each change carries what its author knew, and a wait learns from the changes that it needed,
// not from those that happened to arrive as well.
#pragma once

#include "tensix/races/Knowledge.h"

#include <functional>

namespace tw::tensix {

struct Core;
struct Processor;

class Word {
public:
  /// `Set` and `Increment` go over the NoC. `Await` is a wait for equality that has ended.
  enum class Act : uint8_t { Increment, Set, Store, Await };

  Word(Core& home, uint32_t address) : home(home), address(address) {}

  /// Faults if the outcome depends on the order of this act and an earlier one, and nothing orders
  /// them. `value` is the one set or awaited.
  void act(const Processor& self, Act act, uint32_t value = 0);

  /// Notes a change, just before it is made, by someone on `node` who knew `known`.
  void change(Cycles time, uint32_t node, Knowledge known, uint32_t nodes);

  /// Orders the processor after the changes since which `holds` has been true of the word.
  void observe(Processor& self, const std::function<bool(uint32_t)>& holds);

private:
  static constexpr size_t kChangesKept = 1024;

  struct Mark {
    const Processor* by;
    Act act;
    uint32_t value;
    uint32_t site;
    Epoch epoch;
  };

  struct Change {
    uint32_t before;
    uint32_t node;
    Handover left;
  };

  void fold(size_t count, uint32_t nodes);
  void report(const Processor& self, const Mark& earlier, const Mark& later) const;

  Core& home;
  uint32_t address;
  std::vector<Mark> marks;     ///< The latest act of each kind by each processor.
  Handover folded;             ///< The changes that someone has observed.
  std::vector<Change> changes; ///< The later ones.
};

} // namespace tw::tensix
