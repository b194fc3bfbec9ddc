// Runs the back end's named steps on a kernel, from selected instructions to bundles.
#pragma once

#include "tpc/backend/Backend.h"
#include "tpc/backend/Bundling.h"
#include "tpc/backend/Passes.h"

#include <set>

namespace tw::tpc::mir {

/// The optimisations that gain speed by using more registers. A kernel that does not fit the local
/// memory is compiled again with fewer of them.
struct Aggressiveness {
  bool schedulesBeforeAllocation = true;
  bool pipelinesAndHoists = true;
};

/// One attempt at compiling a kernel: its settings, and the state that the steps work on.
struct Compilation {
  Machine& machine;
  const BackendOptions& options;
  Aggressiveness aggressiveness;
  unsigned attempt = 1; ///< Counts from 1.
  /// The loops that an earlier attempt found too long for a LOOP, as indices into `reports`.
  std::set<int32_t> longLoops;

  Function function;
  std::vector<LoopReport> reports; ///< One for each loop, from `prepare` on.
  PerFile<uint32_t> spillBytes;    ///< Set by `place-spills`.
  std::deque<BundledBlock> blocks; ///< Set by `bundle`. They point into `function`.
};

/// Runs each step that the settings enable, and appends the IR that the options ask for to `dumps`.
void runSteps(Compilation& compilation, std::string& dumps);

} // namespace tw::tpc::mir
