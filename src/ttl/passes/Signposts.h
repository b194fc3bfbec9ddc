// The regions that `ttl.signpost` marks.
#pragma once

#include "ttl/passes/Passes.h"

namespace tw::ttl {

/// Each beginning with its end, in the order of the ends. Any that has no partner is left out.
llvm::SmallVector<std::pair<SignpostOp, EndSignpostOp>> signpostsIn(mlir::Operation* root);

} // namespace tw::ttl
