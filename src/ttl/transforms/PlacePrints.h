// What other passes need of PlacePrints.
#pragma once

#include "ttl/transforms/Passes.h"

namespace tw::ttl {

/// A tensor is printed through this many bytes of scratch memory, aligned to as many.
inline constexpr uint32_t kPrintWindowBytes = 64;

/// For a block that is not in its slot at this point. `reason` completes "the block of 'name' ".
void replaceByNotice(PrintBlockOp print, llvm::StringRef reason);

} // namespace tw::ttl
