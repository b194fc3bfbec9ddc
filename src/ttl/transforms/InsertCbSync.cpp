// InsertCbSync: supplies the pushes and pops that a program leaves out.
//
//   %s = ttl.reserve @a             %s = ttl.reserve @a
//   ttl.store %x, %s           =>   ttl.store %x, %s
//                                   ttl.push %s
//
// A release follows the block's last use, where a use inside a loop or a branch counts as that
// whole statement. Expressions are computed where they are stored, so their stores count as uses
// too, but never hold a block past the next acquire from its buffer; staging saves such values.

#include "ttl/transforms/Lifetimes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_INSERTCBSYNC
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

bool isReleased(Operation* acquire) {
  return llvm::any_of(acquire->getUsers(), llvm::IsaPred<PushOp, PopOp>);
}

void insertRelease(Operation* acquire) {
  Operation* last = lastUse(acquire, true);
  if (Operation* next = nextAcquire(acquire, last, /*byCalls=*/true))
    last = later(acquire->getBlock()->findAncestorOpInBlock(*next)->getPrevNode(),
                 lastUse(acquire, false));
  OpBuilder builder(acquire->getContext());
  builder.setInsertionPointAfter(last);
  // A group that is waited for after the block's loop or branch would come too late.
  for (Operation* user : acquire->getUsers())
    if (auto copy = dyn_cast<CopyOp>(user);
        copy && copy.getGrouped() &&
        !nextAwaitAll(acquire->getBlock()->findAncestorOpInBlock(*user)))
      AwaitAllOp::create(builder, copy.getLoc(), copy.getWrites());
  for (Operation* user : acquire->getUsers())
    if (const IntegerAttr tag = tagOf(user))
      AwaitPostedOp::create(builder, user->getLoc(), tag);
  if (isa<ReserveOp>(acquire))
    PushOp::create(builder, acquire->getLoc(), acquire->getResult(0));
  else
    PopOp::create(builder, acquire->getLoc(), acquire->getResult(0));
}

struct InsertCbSync : impl::InsertCbSyncBase<InsertCbSync> {
  void runOnOperation() override {
    for (Operation* acquire : collectAny<ReserveOp, WaitOp>(getOperation()))
      if (!isReleased(acquire))
        insertRelease(acquire);
  }
};

} // namespace
} // namespace tw::ttl
