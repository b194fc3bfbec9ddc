// Lower bounds on the bundles that one iteration of a loop takes, each with its cause.
#pragma once

#include "tpc/backend/LoopBody.h"
#include "tpc/backend/Passes.h"

namespace tw::tpc::mir {

/// The bound that follows from the slots, the immediate field and the distance rules.
Bound resourceBound(Machine& machine, std::span<const Instr> instrs, std::span<const Issue> issues);

/// The cycles for which aligned accesses to tensors keep a core's ports to global memory busy.
struct PortCycles {
  unsigned loads = 0, stores = 0;
};
PortCycles portCycles(Arch arch, std::span<const Instr> instrs);

/// The bound that follows from results that one iteration needs from an earlier one.
Bound recurrenceBound(const Function& function, const LoopBody& body);

/// Returns each instruction's height: the longest chain of latencies that starts at it, when an
/// iteration starts every `interval` bundles. Returns nothing if a recurrence does not fit the
/// interval, and then sets `criticalNode` to an instruction of that recurrence.
std::optional<std::vector<int>> heights(const LoopBody& body, int interval,
                                        unsigned* criticalNode = nullptr);

} // namespace tw::tpc::mir
