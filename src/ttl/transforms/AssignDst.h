// A tile program as the DST planner sees it.
#pragma once

#include "ttl/transforms/DstPlan.h"
#include "ttl/transforms/Passes.h"

namespace tw::ttl {

/// One node for each op of a section but its last, the store or hold of the op before it.
std::vector<DstNode> describeNodes(mlir::Block& section);

} // namespace tw::ttl
