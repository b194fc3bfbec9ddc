// Adds the steps that only the monitor needs: for fences, prefetches, lookups and divisions. They
// stand before and after their bundle's own steps, so they see its sources and its results.
#pragma once

#include "tpc/sim/Lower.h"

namespace tw::tpc::sim {

/// Also sets each step's `facts`.
Steps withWatches(Steps steps, const Code& code);

} // namespace tw::tpc::sim
