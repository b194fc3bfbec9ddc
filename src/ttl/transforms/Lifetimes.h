// How long a kernel holds the blocks that it acquires.
#pragma once

#include "ttl/ir/Barriers.h"
#include "ttl/transforms/Passes.h"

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

/// Of a receive or a `ttl.await_posted`; null for one without, and for other ops.
inline mlir::IntegerAttr tagOf(mlir::Operation* op) {
  return mlir::isa<ReceiveOp, ReceiveSliceOp, AwaitPostedOp>(op)
             ? op->getAttrOfType<mlir::IntegerAttr>("tag")
             : mlir::IntegerAttr();
}

/// The last statement of the acquire's own block that needs the slot; with `throughValues`, also
/// those that print it or use what is computed from it.
inline mlir::Operation* lastUse(mlir::Operation* acquire, bool throughValues) {
  mlir::Operation* last = acquire;
  llvm::SetVector<mlir::Operation*> users(acquire->user_begin(), acquire->user_end());
  for (size_t i = 0; i < users.size(); ++i) {
    mlir::Operation* user = users[i];
    if (!throughValues && isPrint(user))
      continue;
    last = later(last, acquire->getBlock()->findAncestorOpInBlock(*user));
    if (mlir::isa<CopyOp, ReceiveOp>(user) || (throughValues && isExpression(user)))
      users.insert(user->user_begin(), user->user_end());
    if (auto copy = mlir::dyn_cast<CopyOp>(user); copy && copy.getGrouped())
      if (mlir::Operation* await = nextAwaitAll(acquire->getBlock()->findAncestorOpInBlock(*user)))
        last = later(last, await);
    if (const mlir::IntegerAttr tag = tagOf(user))
      acquire->getBlock()->walk([&](AwaitPostedOp await) {
        if (await.getTagAttr() == tag)
          last = later(last, acquire->getBlock()->findAncestorOpInBlock(*await));
      });
  }
  return last;
}

/// Whether the program may have released the slot when it comes to `op`, in the same iteration.
inline bool isReleasedAt(mlir::Value slot, mlir::Operation* op,
                         const llvm::DenseMap<mlir::Operation*, unsigned>& positions) {
  return llvm::any_of(slot.getUsers(), [&](mlir::Operation* user) {
    return mlir::isa<PushOp, PopOp>(user) && positions.lookup(user) < positions.lookup(op) &&
           !mlir::insideMutuallyExclusiveRegions(user, op);
  });
}

/// What a call is declared to do first on the side of its buffer that `acquire` is on.
enum class FirstEffect : uint8_t { None, Acquires, Releases };

inline FirstEffect firstEffect(CallOp call, mlir::Operation* acquire) {
  using Action = BufferEffect::Action;
  const bool reserves = mlir::isa<ReserveOp>(acquire);
  for (const BufferEffect effect : effectsOn(call, bufferOf(acquire->getResult(0)))) {
    if (effect.action == (reserves ? Action::Reserve : Action::Wait))
      return FirstEffect::Acquires;
    if (effect.action == (reserves ? Action::Push : Action::Pop))
      return FirstEffect::Releases;
  }
  return FirstEffect::None;
}

/// Whether a call can be using the block that `acquire` holds: not if it is declared to acquire one
/// of its own, or to work only on the other side of the buffer.
inline bool mayBorrow(CallOp call, mlir::Operation* acquire) {
  const BufferOp buffer = bufferOf(acquire->getResult(0));
  const llvm::SmallVector<BufferEffect> effects = effectsOn(call, buffer);
  const auto inspects = [](BufferEffect each) {
    return each.action == BufferEffect::Action::Inspect;
  };
  if (const FirstEffect first = firstEffect(call, acquire); first != FirstEffect::None)
    return first == FirstEffect::Releases;
  return effects.empty() ? mayUse(call, buffer) : llvm::any_of(effects, inspects);
}

/// The first acquire after `acquire`, up to the statement `end`, on the same side of its buffer.
/// With `byCalls`, it may be a call that begins by making one, or a reset of the buffer.
inline mlir::Operation* nextAcquire(mlir::Operation* acquire, mlir::Operation* end,
                                    bool byCalls = false) {
  mlir::Operation* found = nullptr;
  for (mlir::Operation* statement = acquire; statement != end && !found;) {
    statement = statement->getNextNode();
    statement->walk([&](mlir::Operation* op) {
      if (!found && op->getName() == acquire->getName() &&
          op->getAttr("buffer") == acquire->getAttr("buffer"))
        found = op;
      if (auto call = mlir::dyn_cast<CallOp>(op);
          call && byCalls && !found && firstEffect(call, acquire) == FirstEffect::Acquires)
        found = op;
      if (auto barrier = mlir::dyn_cast<BarrierOp>(op);
          barrier && byCalls && !found && empties(barrier, bufferOf(acquire->getResult(0))))
        found = op;
    });
  }
  return found;
}

} // namespace tw::ttl
