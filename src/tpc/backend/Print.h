// Prints the machine IR for people to read. docs/internals/tpc-backend.md explains the notation.
#pragma once

#include "tpc/backend/Bundling.h"
#include "tpc/backend/Passes.h"

namespace tw::tpc::mir {

/// Lists the reachable blocks in reverse postorder. `reports` supplies each loop's source line and
/// lower bound, and may be empty.
std::string printBlocks(const Function& function, std::span<const LoopReport> reports);

/// Lists the blocks in address order, with one line for each bundle or run of empty bundles.
std::string printBundles(const Function& function, std::span<const LoopReport> reports,
                         const std::deque<BundledBlock>& blocks);

} // namespace tw::tpc::mir
