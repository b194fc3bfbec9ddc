// Canonicalization replaces a loop of one iteration by its body. The loop's `ttl.exit_if` then lies
// in the code around it, where it must not end another loop. So both are tagged beforehand, with a
// depth that no loop around them has.
#pragma once

#include "ttl/lowering/Passes.h"

namespace tw::ttl {

inline constexpr llvm::StringLiteral kLoopDepth = "ttl.loop_depth";

inline void tagLoopExits(mlir::Operation* root) {
  root->walk([](ExitIfOp exit) {
    int32_t depth = 0;
    for (mlir::Operation* outer = exit->getParentOp(); outer; outer = outer->getParentOp())
      depth += mlir::isa<mlir::scf::ForOp>(outer);
    const mlir::Attribute tag = mlir::Builder(exit.getContext()).getI32IntegerAttr(depth);
    exit->setAttr(kLoopDepth, tag);
    exit->getParentOp()->setAttr(kLoopDepth, tag);
  });
}

inline bool isInItsLoop(ExitIfOp exit) {
  return exit->getAttr(kLoopDepth) == exit->getParentOp()->getAttr(kLoopDepth);
}

} // namespace tw::ttl
