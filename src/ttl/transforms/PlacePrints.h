// What other passes need of PlacePrints.
#pragma once

#include "ttl/transforms/Passes.h"

namespace tw::ttl {

/// For a block that is not in its slot at this point. `reason` completes "the block of 'name' ".
void replaceByNotice(PrintBlockOp print, llvm::StringRef reason);

} // namespace tw::ttl
