// How a kernel reaches its runtime: the functions in device/ttl/, which stand for what would be too
// long to read at each place that does it.
#pragma once

#include "ttl/ir/PipeGraph.h"

#include <set>

namespace tw::ttl {

/// A helper's name as a kernel writes it.
inline std::string helperName(llvm::StringRef name) { return "ttlang::" + name.str(); }

/// The header of device/ttl/ that defines a helper, if there is one.
std::optional<llvm::StringRef> headerOfHelper(llvm::StringRef name);

/// The lines that include these headers, after the macros that they need. `scratchArgument` is the
/// common runtime argument that holds the address of scratch memory.
std::string includeHelpers(const std::set<llvm::StringRef>& headers, const PipeGraph& graph,
                           size_t scratchArgument);

/// The folder in which those includes are found. A cached program may hold it, because the cache
/// is keyed by the paths of this installation's libraries.
std::string helperSearchPath();

} // namespace tw::ttl
