// The passes and their one pipeline.
#pragma once

#include "ttl/Options.h"
#include "ttl/ir/TTKernel.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/EmitC/IR/EmitC.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Builders.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>

namespace tw::ttl {

#define GEN_PASS_DECL
#include <Passes.h.inc>

/// From the front end's IR to the ttkernel dialect.
void buildPipeline(mlir::OpPassManager& passes, const Options& options);

/// Makes the passes and the pipeline known by name, for `ttlang-opt`.
void registerPasses();

/// A pass that stays within one kernel runs on a module or on a `func.func` alike.
inline void forEachKernel(mlir::Operation* root,
                          llvm::function_ref<void(mlir::func::FuncOp)> visit) {
  root->walk<mlir::WalkOrder::PreOrder>([&](mlir::func::FuncOp kernel) {
    if (!kernel.isExternal())
      visit(kernel);
    return mlir::WalkResult::skip();
  });
}

/// The ops of a kind under `root`, outermost first, so that the caller may change the IR.
template <typename... Kinds>
llvm::SmallVector<mlir::Operation*> collectAny(mlir::Operation* root) {
  llvm::SmallVector<mlir::Operation*> found;
  root->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
    if (mlir::isa<Kinds...>(op))
      found.push_back(op);
  });
  return found;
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
