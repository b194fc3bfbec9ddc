// What a user could change about a launch, and the trial of a set of such changes.
//
// A setting is really changed, so its figures are those that the user will get. So is the format of
// a buffer that stays within the compute kernel, but the kernel keeps its code. Any other buffer's
// size is built into the kernels that move it: it keeps its bytes, has the wider values noted
// beside them, and is packed and sent in the cycles that those would take.
#pragma once

#include "tensix/precision/Bench.h"

namespace tw::tensix::precision {

/// The bench has run exactly, and its roundings have their errors.
std::vector<Change> possibleChanges(const Bench& bench);

/// Throws `Error` if L1 has no room for the changes.
void requireRoom(const Bench& bench, std::span<const Change> changes);
/// Throws `Error` if the launch fails with them.
Outcome measure(Bench& bench, std::span<const Change> changes);

} // namespace tw::tensix::precision
