// InsertCopyWait: supplies the waits for copies and receives that a program leaves out.
//
//   %a = ttl.copy %s from @x        %a = ttl.copy %s from @x
//   %b = ttl.copy %t from @y   =>   %b = ttl.copy %t from @y
//                                   ttl.await %b
//                                   ttl.await %a
//
// A wait comes after the transfers that directly follow its own, so that they overlap, and before
// any use of its slot. Where only some paths wait, each use gets a wait: a second one is free.

#include "ttl/ir/PipeGraph.h"
#include "ttl/transforms/Lifetimes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_INSERTCOPYWAIT
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

/// Whether every path through the block waits for the transfer.
bool alwaysAwaits(Block& block, Operation* transfer) {
  return llvm::any_of(transfer->getUsers(), [&](Operation* user) {
    Operation* statement = isa<AwaitOp>(user) ? block.findAncestorOpInBlock(*user) : nullptr;
    auto branch = dyn_cast_if_present<scf::IfOp>(statement);
    return statement == user ||
           (branch && branch.elseBlock() && alwaysAwaits(*branch.thenBlock(), transfer) &&
            alwaysAwaits(*branch.elseBlock(), transfer));
  });
}

/// To wait for a transfer that has landed is free, so this need not know which have.
void awaitBeforeUses(Operation* transfer) {
  for (Operation* user : llvm::to_vector(transfer->getOperand(0).getUsers())) {
    Operation* statement = transfer->getBlock()->findAncestorOpInBlock(*user);
    if (statement && transfer->isBeforeInBlock(statement) && !isPrint(user)) {
      OpBuilder builder(user);
      AwaitOp::create(builder, user->getLoc(), transfer->getResult(0));
    }
  }
}

/// Makes sure of a wait that follows `last` and every wait that only some paths make.
void awaitAtEnd(Operation* transfer, Operation* last) {
  if (alwaysAwaits(*transfer->getBlock(), transfer))
    return;
  for (Operation* user : transfer->getUsers())
    last = later(last, transfer->getBlock()->findAncestorOpInBlock(*user));
  OpBuilder builder(last->getNextNode());
  AwaitOp::create(builder, transfer->getLoc(), transfer->getResult(0));
}

/// Whether an op may need what a receive brings, other than by naming its slot.
bool mayConsume(Operation* op, Operation* receive) {
  if (auto slice = dyn_cast<ReceiveSliceOp>(receive)) {
    auto copy = dyn_cast<CopyOp>(op);
    return copy ? copy.getTensorAttr() == slice.getTensorAttr()
                : isa<PushOp, SemaphoreOp, CallOp, PrintTensorOp>(op);
  }
  auto wait = dyn_cast<WaitOp>(op);
  return wait && bufferOf(wait) == bufferOf(receive->getOperand(0));
}

/// A receive may be served only after the kernel's own later sends and receives have started.
Operation* lastTransferBeforeUse(Operation* receive) {
  Operation* last = receive;
  for (Operation* next = last->getNextNode(); next; next = next->getNextNode()) {
    if (!collectIf(next, [&](Operation* op) { return mayConsume(op, receive); }).empty())
      break;
    if (!collectAny<SendOp, ReceiveOp, ReceiveSliceOp>(next).empty())
      last = next;
  }
  return last;
}

/// The program waits for such a receive outside its branch, and perhaps not on every path.
void awaitTagged(Operation* receive, const DenseMap<Operation*, unsigned>& positions) {
  const auto awaitBefore = [&](Operation* op, Location at) {
    OpBuilder builder(op);
    AwaitPostedOp::create(builder, at, tagOf(receive));
  };
  if (receive->getParentOfType<scf::ForOp>()) // It has only one semaphore.
    awaitBefore(receive, receive->getLoc());
  if (auto block = dyn_cast<ReceiveOp>(receive))
    for (Operation* user : block.getSlot().getUsers())
      if (positions.lookup(user) > positions.lookup(receive) && !isPrint(user))
        awaitBefore(user, user->getLoc());
  awaitBefore(receive->getParentOfType<func::FuncOp>().front().getTerminator(), receive->getLoc());
}

void awaitReceive(Operation* receive) {
  const bool polled = llvm::any_of(receive->getUsers(), llvm::IsaPred<ReadyOp>);
  if (isa<ReceiveOp>(receive) && (polled || !alwaysAwaits(*receive->getBlock(), receive)))
    awaitBeforeUses(receive);
  // Of several that are polled, a program may leave those that nobody serves. Not so a post to
  // another chip, which could land there after the program has ended.
  if (!polled || receive->hasAttr("net") ||
      llvm::none_of(receive->getUsers(), llvm::IsaPred<AwaitOp>))
    awaitAtEnd(receive, lastTransferBeforeUse(receive));
}

struct InsertCopyWait : impl::InsertCopyWaitBase<InsertCopyWait> {
  void runOnOperation() override {
    const DenseMap<Operation*, unsigned> positions = numberOps(getOperation());
    for (Operation* receive : collectAny<ReceiveOp, ReceiveSliceOp>(getOperation())) {
      if (tagOf(receive))
        awaitTagged(receive, positions);
      else if (!receive->hasAttr(attr::kAhead))
        awaitReceive(receive);
    }
    for (CopyOp copy : collect<CopyOp>(getOperation())) {
      if (copy.getGrouped() || alwaysAwaits(*copy->getBlock(), copy))
        continue;
      if (!copy->use_empty()) {
        awaitBeforeUses(copy);
        awaitAtEnd(copy, copy);
        continue;
      }
      // Copies that follow one another overlap, so the wait comes after the last of them.
      Operation* next = copy->getNextNode();
      const auto independent = [&](Operation* op) {
        auto other = dyn_cast<CopyOp>(op);
        return other ? other.getSlot() != copy.getSlot() && other.getWrites() == copy.getWrites()
                     : isa<AssertOp, PrintOp>(op) || isSignpost(op) || isMemoryEffectFree(op);
      };
      Operation* boundary = nullptr; // The wait stays in the signposts of that last copy.
      for (; !next->hasTrait<OpTrait::IsTerminator>() && independent(next);
           next = next->getNextNode())
        if (isa<CopyOp>(next) || (isSignpost(next) && !boundary))
          boundary = isa<CopyOp>(next) ? nullptr : next;
      OpBuilder builder(boundary ? boundary : next);
      AwaitOp::create(builder, copy.getLoc(), copy);
    }
  }
};

} // namespace
} // namespace tw::ttl
