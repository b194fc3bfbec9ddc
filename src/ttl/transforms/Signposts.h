// The regions that `ttl.signpost` marks.
#pragma once

#include "ttl/transforms/Passes.h"

namespace tw::ttl {

/// Each beginning with its end, in the order of the ends. Any that has no partner is left out.
llvm::SmallVector<std::pair<SignpostOp, EndSignpostOp>> signpostsIn(mlir::Operation* root);

/// Visits each op with the tags of the signposts that are open at it, outermost first.
void walkWithin(mlir::Operation* root,
                llvm::function_ref<void(mlir::Operation*, llvm::ArrayRef<int64_t>)> visit);

} // namespace tw::ttl
