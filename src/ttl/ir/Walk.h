// Ways to visit the ops of a module.
#pragma once

#include "ttl/ir/TTL.h"

namespace tw::ttl {

/// A pass that stays within one kernel runs on a module or on a `func.func` alike.
inline void forEachKernel(mlir::Operation* root,
                          llvm::function_ref<void(mlir::func::FuncOp)> visit) {
  root->walk<mlir::WalkOrder::PreOrder>([&](mlir::func::FuncOp kernel) {
    if (!kernel.isExternal())
      visit(kernel);
    return mlir::WalkResult::skip();
  });
}

/// The chosen ops under `root`, outermost first, so that the caller may change the IR.
llvm::SmallVector<mlir::Operation*> collectIf(mlir::Operation* root,
                                              llvm::function_ref<bool(mlir::Operation*)> chosen);

template <typename... Kinds>
llvm::SmallVector<mlir::Operation*> collectAny(mlir::Operation* root) {
  return collectIf(root, llvm::IsaPred<Kinds...>);
}

template <typename Kind>
llvm::SmallVector<Kind> collect(mlir::Operation* root) {
  llvm::SmallVector<Kind> found;
  root->walk<mlir::WalkOrder::PreOrder>([&](Kind op) { found.push_back(op); });
  return found;
}

/// Each op's position in the text of `root`.
llvm::DenseMap<mlir::Operation*, unsigned> numberOps(mlir::Operation* root);

/// Erases the block expressions, or the tiles, that nothing uses.
void eraseUnusedValues(mlir::Operation* root);

} // namespace tw::ttl
