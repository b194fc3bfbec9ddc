// A schedule in which an iteration starts every `interval` bundles, before the earlier ones have
// ended, and the registers that it takes.
#pragma once

#include "tpc/backend/LoopBody.h"

namespace tw::tpc::mir {

struct ModuloSchedule {
  int interval = 1;
  std::vector<int> time; ///< Each instruction's time from the start of its iteration.
  std::vector<Slot> slot;
  int stages = 1;            ///< How many intervals an iteration spans.
  int firstGuardedStage = 0; ///< The stages before it may be speculated.

  // Set by `planRegisters`.
  int unroll = 1; ///< Iterations in one trip of the hardware loop.
  std::vector<int>
      registerCounts;    ///< For each carried value, the registers that take turns to hold it.
  PerFile<int> pressure; ///< The registers needed, not counting invariants.

  int stage(unsigned node) const { return time[node] / interval; }
  /// A trip runs only if the iteration that is this far ahead of its oldest one exists.
  int lookahead() const { return unroll - 1 + stages - 1 - firstGuardedStage; }
};

enum class Strategy : uint8_t {
  /// Places the longest chains first and as early as possible, which gives the fewest stages.
  Eager,
  /// Keeps the body's order and spreads it over an interval, which needs the fewest registers.
  Paced,
};

/// Returns nothing if no schedule was found at this interval.
std::optional<ModuloSchedule> scheduleModulo(Machine& machine, const LoopBody& body, int interval,
                                             Strategy strategy);

/// Chooses an unroll factor that is a multiple of `multiple`, and large enough that no live range
/// overlaps its own next instance (modulo variable expansion).
void planRegisters(const Function& function, const LoopBody& body, ModuloSchedule& schedule,
                   int multiple);

/// Replaces the loop with its prologue, kernel and tail. The block after it may be split.
void expandLoop(Machine& machine, Function& function, const Loop& loop, const LoopBody& body,
                const ModuloSchedule& schedule);

} // namespace tw::tpc::mir
