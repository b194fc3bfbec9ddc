// CoalesceDfbAcquires: lets a kernel hold several blocks of one buffer, although the hardware hands
// out only the oldest and releases in order.
//
//   - A compute kernel's waited block is a value. It is popped before the next wait, and staging
//     saves what is still needed of it.
//   - A data-movement kernel asks for as many blocks as it holds, and finds each behind the earlier
//     ones. A release is delayed until those before it have been made.
//   - The packer cannot reach round the end of a ring. So a compute kernel fills later blocks in
//     hidden buffers, and copies each out when its turn comes.

#include "ttl/transforms/Lifetimes.h"
#include "ttl/transforms/Staging.h"

namespace tw::ttl {

#define GEN_PASS_DEF_COALESCEDFBACQUIRES
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

/// Null unless there is exactly one, beside the acquire.
Operation* soleRelease(Operation* acquire) {
  const auto releases = llvm::filter_to_vector(acquire->getUsers(), llvm::IsaPred<PushOp, PopOp>);
  return releases.size() == 1 && releases[0]->getBlock() == acquire->getBlock() ? releases[0]
                                                                                : nullptr;
}

LogicalResult refuse(Operation* held, Operation* next, const Twine& reason, StringRef hint) {
  InFlightDiagnostic error = emitError(next->getLoc());
  error << "another block of '" << bufferOf(held->getResult(0)).getSymName() << "' is acquired "
        << reason;
  error.attachNote(held->getLoc()) << "the block acquired here is still held";
  attachHint(error) << hint;
  return error;
}

LogicalResult refuseNested(Operation* held, Operation* next) {
  return refuse(held, next, "or released in a loop or a branch, so their order is not known",
                "release that block first");
}

/// C++ finds a block at its buffer's pointer, so one that is lent to it can be neither moved to a
/// hidden buffer nor released at another time.
LogicalResult requireNotLent(Operation* acquire, Operation* held, Operation* next, bool computes) {
  if (llvm::none_of(acquire->getUsers(), [&](Operation* user) {
        return computes ? isa<CallOp>(user) : user->hasAttr("external");
      }))
    return success();
  return refuse(held, next, "while one is held for an external function",
                "hold one block at a time, or let the function acquire them");
}

/// The acquires that overlap `first` or one another, in order.
FailureOr<SmallVector<Operation*>> overlapping(Operation* first, Operation* next) {
  SmallVector<Operation*> group = {first};
  Operation* end = soleRelease(first);
  for (; next; next = nextAcquire(group.back(), end)) {
    if (!end || next->getBlock() != first->getBlock() || !soleRelease(next))
      return refuseNested(group.back(), next);
    end = later(end, soleRelease(next));
    group.push_back(next);
  }
  for (auto [earlier, current] : llvm::zip(group, llvm::drop_begin(group)))
    if (soleRelease(current)->isBeforeInBlock(soleRelease(earlier)))
      soleRelease(current)->moveAfter(soleRelease(earlier));
  return group;
}

LogicalResult countBehind(ArrayRef<Operation*> group) {
  for (auto [position, acquire] : llvm::enumerate(group)) {
    const auto held = llvm::filter_to_vector(group.take_front(position), [&](Operation* earlier) {
      return acquire->isBeforeInBlock(soleRelease(earlier));
    });
    if (held.size() >= bufferOf(acquire->getResult(0)).getBlocks())
      return refuse(held.front(), acquire, "while all of its blocks are held",
                    "raise its block_count");
    acquire->setAttr(
        "behind",
        Builder(acquire->getContext()).getI64IntegerAttr(static_cast<int64_t>(held.size())));
  }
  return success();
}

LogicalResult fillInHiddenBuffers(ArrayRef<Operation*> group) {
  Operation* previousPush = nullptr;
  for (Operation* acquire : group.drop_front()) {
    auto reserve = cast<ReserveOp>(acquire);
    BufferOp target = bufferOf(reserve);
    if (target.getBacking() && llvm::none_of(reserve->getUsers(), [&](Operation* user) {
          return isa<StoreOp>(user) && user->getBlock() == reserve->getBlock();
        }))
      return refuse(group.front(), reserve,
                    "and may not be stored to, which would lose what its tensor holds",
                    "push the earlier block first");
    BufferOp hidden = createHiddenBuffer(reserve, reserve.getLoc(), reserve.getType(), 1, "held");
    reserve.setBuffer(hidden.getSymName());

    Operation* release = soleRelease(reserve);
    OpBuilder builder((previousPush ? later(previousPush, release) : release)->getNextNode());
    const auto type = builder.getType<BlockType>(
        reserve.getType().getShape(), reserve.getType().getFormat(), reserve.getType().getTile());
    const Value contents = consume(builder, release->getLoc(), hidden, type);
    previousPush = produce(builder, release->getLoc(), contents, target)->getNextNode();
  }
  return success();
}

struct CoalesceDfbAcquires : impl::CoalesceDfbAcquiresBase<CoalesceDfbAcquires> {
  LogicalResult run(func::FuncOp kernel) {
    const DenseMap<Operation*, unsigned> positions = numberOps(kernel);
    const bool computes = roleOf(kernel) == KernelRole::Compute;
    DenseSet<Operation*> done;
    for (Operation* acquire : collectAny<ReserveOp, WaitOp>(kernel)) {
      Operation* next =
          done.contains(acquire) ? nullptr : nextAcquire(acquire, lastUse(acquire, false));
      if (!next || llvm::any_of(acquire->getUsers(), [&](Operation* user) {
            return isa<PushOp, PopOp>(user) && positions.lookup(user) < positions.lookup(next);
          }))
        continue;

      if (failed(requireNotLent(acquire, acquire, next, computes)))
        return failure();
      if (computes && isa<WaitOp>(acquire)) {
        if (!soleRelease(acquire))
          return refuseNested(acquire, next);
        soleRelease(acquire)->moveBefore(acquire->getBlock()->findAncestorOpInBlock(*next));
        for (Operation* load : llvm::filter_to_vector(acquire->getUsers(), llvm::IsaPred<LoadOp>))
          load->moveAfter(acquire);
        continue;
      }
      const FailureOr<SmallVector<Operation*>> group = overlapping(acquire, next);
      const auto lent = [&](Operation* member) {
        return failed(requireNotLent(member, acquire, member, computes));
      };
      if (failed(group) || llvm::any_of(*group, lent) ||
          failed(computes ? fillInHiddenBuffers(*group) : countBehind(*group)))
        return failure();
      done.insert_range(*group);
    }
    return success();
  }

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      if (failed(run(kernel)))
        signalPassFailure();
    });
  }
};

} // namespace
} // namespace tw::ttl
