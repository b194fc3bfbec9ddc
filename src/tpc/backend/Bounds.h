// Lower bounds on the bundles that one iteration of a loop takes, each with its cause.
#pragma once

#include "tpc/backend/LoopBody.h"
#include "tpc/backend/Passes.h"

namespace tw::tpc::mir {

/// From the slots, the immediate field and the distance rules.
Bound resourceBound(Machine& machine, std::span<const Instr> instrs, std::span<const Issue> issues);

/// From results that one iteration needs of an earlier one.
Bound recurrenceBound(const Function& function, const LoopBody& body);

/// For each instruction, the longest chain of latencies from it onwards when an iteration starts
/// every `interval` bundles. Nothing if a recurrence does not fit; `criticalNode` is then one of
/// its instructions.
std::optional<std::vector<int>> heights(const LoopBody& body, int interval,
                                        unsigned* criticalNode = nullptr);

} // namespace tw::tpc::mir
