// What the passes know of prints.
#pragma once

#include "ttl/passes/Passes.h"

namespace tw::ttl {

/// A tensor is printed through this many bytes of scratch memory, aligned to as many.
inline constexpr uint32_t kPrintWindowBytes = 64;

/// For a block that is not in its slot at this point. `reason` completes "the block of 'name' ".
void replaceByNotice(PrintBlockOp print, llvm::StringRef reason);

} // namespace tw::ttl
