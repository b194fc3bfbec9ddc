// The C++ functions that are emitted ahead of a kernel that needs them. They use only the Metalium
// API, and are for what would be too long to read at each place that does it.
#pragma once

#include "ttl/ir/PipeGraph.h"

#include <set>

namespace tw::ttl {

/// The definitions behind the `called` names, and what those need in turn. Empty if there are none.
/// `scratchArgument` is the common runtime argument that holds the address of scratch memory.
std::string helperText(const std::set<std::string>& called, const PipeGraph& graph,
                       size_t scratchArgument);

/// Whether a helper defines this name.
bool isHelperName(llvm::StringRef name);

} // namespace tw::ttl
