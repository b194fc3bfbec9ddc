// InsertCopyWait and InsertCbSync: supply the waits and releases that a program leaves out.
//
//   %s = ttl.reserve @a             %s = ttl.reserve @a
//   %t = ttl.copy %s from @x   =>   %t = ttl.copy %s from @x
//                                   ttl.await %t
//                                   ttl.push %s
//
// A release follows the block's last use, where a use inside a loop or a branch counts as that
// whole statement. Expressions are computed where they are stored, so their stores count as uses
// too, but never hold a block past the next acquire from its buffer; staging saves such values.

#include "ttl/passes/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_INSERTCOPYWAIT
#define GEN_PASS_DEF_INSERTCBSYNC
#include <Passes.h.inc>

namespace {

using namespace mlir;

Operation* later(Operation* a, Operation* b) { return a->isBeforeInBlock(b) ? b : a; }

struct InsertCopyWait : impl::InsertCopyWaitBase<InsertCopyWait> {
  void runOnOperation() override {
    for (CopyOp copy : collect<CopyOp>(getOperation())) {
      if (!copy->use_empty())
        continue;
      // Copies that follow one another overlap, so the wait comes after the last of them.
      Operation* next = copy->getNextNode();
      const auto independent = [&](Operation* op) {
        auto other = dyn_cast<CopyOp>(op);
        return other ? other.getSlot() != copy.getSlot() && other.getWrites() == copy.getWrites()
                     : isa<AssertOp>(op) || isMemoryEffectFree(op);
      };
      while (!next->hasTrait<OpTrait::IsTerminator>() && independent(next))
        next = next->getNextNode();
      OpBuilder builder(next);
      AwaitOp::create(builder, copy.getLoc(), copy);
    }
  }
};

/// The last statement of the acquire's own block that uses the slot; with `throughValues`, also
/// those that use what is computed from it.
Operation* lastUse(Operation* acquire, bool throughValues) {
  Operation* last = acquire;
  llvm::SetVector<Operation*> users(acquire->user_begin(), acquire->user_end());
  for (size_t i = 0; i < users.size(); ++i) {
    Operation* user = users[i];
    last = later(last, acquire->getBlock()->findAncestorOpInBlock(*user));
    if (isa<CopyOp>(user) || (throughValues && isExpression(user)))
      users.insert(user->user_begin(), user->user_end());
  }
  return last;
}

/// The first acquire after `acquire`, up to the statement `end`, on the same side of its buffer.
Operation* nextAcquire(Operation* acquire, Operation* end) {
  Operation* found = nullptr;
  for (Operation* statement = acquire; statement != end && !found;) {
    statement = statement->getNextNode();
    statement->walk([&](Operation* op) {
      if (!found && op->getName() == acquire->getName() &&
          op->getAttr("buffer") == acquire->getAttr("buffer"))
        found = op;
    });
  }
  return found;
}

bool isReleased(Operation* acquire) {
  return llvm::any_of(acquire->getUsers(), llvm::IsaPred<PushOp, PopOp>);
}

void insertRelease(Operation* acquire) {
  Operation* last = lastUse(acquire, true);
  if (Operation* next = nextAcquire(acquire, last))
    last = later(acquire->getBlock()->findAncestorOpInBlock(*next)->getPrevNode(),
                 lastUse(acquire, false));
  OpBuilder builder(acquire->getContext());
  builder.setInsertionPointAfter(last);
  if (isa<ReserveOp>(acquire))
    PushOp::create(builder, acquire->getLoc(), acquire->getResult(0));
  else
    PopOp::create(builder, acquire->getLoc(), acquire->getResult(0));
}

/// A second acquire would hand out the same slot again.
LogicalResult checkOneLiveBlock(Operation* acquire,
                                const DenseMap<Operation*, unsigned>& positions) {
  Operation* next = nextAcquire(acquire, lastUse(acquire, false));
  if (!next || llvm::any_of(acquire->getUsers(), [&](Operation* user) {
        return isa<PushOp, PopOp>(user) && positions.at(user) < positions.at(next);
      }))
    return success();
  InFlightDiagnostic error = emitError(next->getLoc());
  error << "holding two blocks of '" << bufferOf(acquire->getResult(0)).getSymName()
        << "' at once is not supported";
  error.attachNote(acquire->getLoc()) << "the block acquired here is still in use";
  attachHint(error) << "release that block first";
  return error;
}

struct InsertCbSync : impl::InsertCbSyncBase<InsertCbSync> {
  void runOnOperation() override {
    const SmallVector<Operation*> acquires = collectAny<ReserveOp, WaitOp>(getOperation());
    for (Operation* acquire : acquires)
      if (!isReleased(acquire))
        insertRelease(acquire);
    const DenseMap<Operation*, unsigned> positions = numberOps(getOperation());
    for (Operation* acquire : acquires)
      if (failed(checkOneLiveBlock(acquire, positions)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace tw::ttl
