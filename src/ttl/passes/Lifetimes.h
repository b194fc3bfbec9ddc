// How long a kernel holds the blocks that it acquires.
#pragma once

#include "ttl/passes/Passes.h"

namespace tw::ttl {

/// Of two statements of one block.
inline mlir::Operation* later(mlir::Operation* a, mlir::Operation* b) {
  return a->isBeforeInBlock(b) ? b : a;
}

/// The first statement from `from` on that holds a `ttl.await_all`, or null.
inline mlir::Operation* nextAwaitAll(mlir::Operation* from) {
  while (from && collect<AwaitAllOp>(from).empty())
    from = from->getNextNode();
  return from;
}

/// The last statement of the acquire's own block that uses the slot; with `throughValues`, also
/// those that use what is computed from it.
inline mlir::Operation* lastUse(mlir::Operation* acquire, bool throughValues) {
  mlir::Operation* last = acquire;
  llvm::SetVector<mlir::Operation*> users(acquire->user_begin(), acquire->user_end());
  for (size_t i = 0; i < users.size(); ++i) {
    mlir::Operation* user = users[i];
    last = later(last, acquire->getBlock()->findAncestorOpInBlock(*user));
    if (mlir::isa<CopyOp, ReceiveOp>(user) || (throughValues && isExpression(user)))
      users.insert(user->user_begin(), user->user_end());
    if (auto copy = mlir::dyn_cast<CopyOp>(user); copy && copy.getGrouped())
      if (mlir::Operation* await = nextAwaitAll(acquire->getBlock()->findAncestorOpInBlock(*user)))
        last = later(last, await);
  }
  return last;
}

/// The first acquire after `acquire`, up to the statement `end`, on the same side of its buffer.
inline mlir::Operation* nextAcquire(mlir::Operation* acquire, mlir::Operation* end) {
  mlir::Operation* found = nullptr;
  for (mlir::Operation* statement = acquire; statement != end && !found;) {
    statement = statement->getNextNode();
    statement->walk([&](mlir::Operation* op) {
      if (!found && op->getName() == acquire->getName() &&
          op->getAttr("buffer") == acquire->getAttr("buffer"))
        found = op;
    });
  }
  return found;
}

} // namespace tw::ttl
