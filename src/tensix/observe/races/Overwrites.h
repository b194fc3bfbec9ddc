// Transfers that overwrite the bytes of another, with nothing to order the two. If both bring the
// same bytes, any order gives the same memory and only time is lost; otherwise it is a race.
//
// The bytes are not there yet when the later transfer is issued. So a comparison is logged just
// ahead of its copy, and the verdicts are collected in batches.
#pragma once

#include "tensix/observe/races/Explain.h"

#include <deque>
#include <map>
#include <set>

namespace tw::tensix {

class Overwrites {
public:
  explicit Overwrites(Machine& machine) : machine(machine) {}

  /// The transfer that is being issued, `later`, overlaps `earlier`.
  void add(Place place, const Access& earlier, const Access& later);

  bool anyUnderWay() const { return compared != cases.size(); }
  /// Logs what must run just before one of the copies of the transfer that is being issued.
  void compareBefore(const Processor& self, const Command& copy, Dependency dependency);
  /// All copies of that transfer have been logged.
  void endTransfer();

  /// Reports what is left, when the kernels have ended.
  void finish();

private:
  struct Case {
    Place place;
    Access earlier;
    Access later;
    std::byte differs = {}; ///< Only the executor touches it until it has been joined.
  };

  /// The equal writes that one call of one kernel has made.
  struct Repeats {
    Case first;
    uint64_t bytes = 0;
    std::set<std::pair<NodeId, NodeId>> nodes; ///< Pairs that repeat each other, lower first.
  };

  void judge();
  std::string describeWaste(const Repeats& repeats, const Kernel& kernel) const;

  Machine& machine;
  std::deque<Case> cases;
  size_t compared = 0; ///< The cases of earlier transfers.
  std::map<std::tuple<uint32_t, const Kernel*, uint32_t>, Repeats> equal; ///< By chip and site.
};

} // namespace tw::tensix
