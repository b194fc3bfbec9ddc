// A run as the profilers know it.
#pragma once

#include "tpc/sim/Kernel.h"
#include "trace/Report.h"

namespace tw::tpc::sim {

/// Each box goes to the core that is free first, and takes a cycle for each of its bundles.
trace::Report profile(const Code& code, const Run& run);

} // namespace tw::tpc::sim
