// One core with all that it needs to run boxes. It takes over the rounding mode of the thread that
// makes it, so that thread must be the simulator's own.
#pragma once

#include "tpc/sim/Arguments.h"
#include "tpc/sim/Interpreter.h"
#include "tpc/sim/Monitor.h"

namespace tw::tpc::sim {

class Runner {
  // The members that the public ones refer to.
  std::span<const uint32_t> scalars;
  std::unique_ptr<uint32_t, void (*)(void*)> printfBuffer;
  std::vector<Array> arrays; ///< The arguments', and the hidden ones.

public:
  /// `bound` and `regions` must outlive it. `stalls` may be null.
  Runner(Blocks& blocks, const Bound& bound, const Regions& regions, const Severities& severities,
         const Limits& limits, StallModel* stalls);

  /// Returns the bundles that the box has run; see `Interpreter::run`.
  uint64_t run(const Box& box, const std::function<bool()>& stops);

  std::span<uint32_t> records; ///< printf's; empty if the kernel does not print.
  Core core;
  Findings findings;
  Monitor monitor;
  Interpreter interpreter;
};

} // namespace tw::tpc::sim
