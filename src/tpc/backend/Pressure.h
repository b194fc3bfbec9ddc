// Counts live registers as the instructions of a block are issued, in any order that its
// dependences allow.
#pragma once

#include "tpc/backend/Machine.h"

#include <span>

namespace tw::tpc::mir {

class Pressure {
public:
  Pressure(const Machine& machine, const Function& function, const Block& block,
           std::span<const Value> liveIn, std::span<const Value> liveOut);

  /// Whether there are registers for the instruction's results.
  bool admits(uint32_t node) const;
  void issue(uint32_t node);
  /// How many registers were missing at the worst, over all files.
  int shortfall() const;

private:
  struct Life {
    Kind file;
    int readers = 0;
  };
  std::vector<Life> lives;
  /// For each instruction, indices into `lives`.
  std::vector<std::vector<uint32_t>> reads, writes;
  PerFile<int> live, peak, limit;
};

} // namespace tw::tpc::mir
