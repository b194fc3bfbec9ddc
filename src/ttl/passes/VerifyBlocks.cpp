// VerifyBlocks: follows each acquired block through its kernel, and reports what would be a race
// or a lost block on the chip: a use after its release, a release on the wrong side, a block that
// is touched while a copy is in flight. Both arms of a branch are followed, and a loop's body
// twice, so that what one iteration leaves undone meets the next.

#include "ttl/passes/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_VERIFYBLOCKS
#include <Passes.h.inc>

namespace {

using namespace mlir;

/// What may be true of a slot, on some path to this point.
struct State {
  Operation* release = nullptr;
  llvm::SmallSetVector<Operation*, 2> copies; ///< In flight.

  void merge(const State& other) {
    release = release ? release : other.release;
    copies.insert_range(other.copies);
  }
};

bool sendsOut(Operation* transfer) {
  auto copy = dyn_cast<CopyOp>(transfer);
  return copy && copy.getWrites();
}

class SlotChecker {
public:
  explicit SlotChecker(Operation* acquire)
      : acquire(acquire), slot(acquire->getResult(0)), reserved(isa<ReserveOp>(acquire)) {
    for (Operation* user : slot.getUsers()) {
      if (isa<PrintBlockOp, CallOp>(user)) // One only looks; what the other does is not known.
        continue;
      markRelevant(user);
      if (!isa<CopyOp, ReceiveOp>(user))
        continue;
      for (Operation* await : user->getUsers())
        markRelevant(await);
      if (auto copy = dyn_cast<CopyOp>(user); copy && copy.getGrouped())
        acquire->getBlock()->walk([&](AwaitAllOp await) { markRelevant(await); });
    }
  }

  LogicalResult run() {
    State state;
    return follow(*acquire->getBlock(), state);
  }

private:
  void markRelevant(Operation* op) {
    for (; relevant[op->getBlock()].insert(op) && op->getBlock() != acquire->getBlock();
         op = op->getParentOp()) {
    }
  }

  InFlightDiagnostic error(Operation* op) const {
    return emitError(op->getLoc()) << "the block of '" << bufferOf(slot).getSymName() << "' ";
  }

  LogicalResult follow(Block& block, State& state) {
    SmallVector<Operation*> ops(relevant.lookup(&block).getArrayRef());
    llvm::sort(ops, [](Operation* a, Operation* b) { return a->isBeforeInBlock(b); });
    for (Operation* op : ops)
      if (failed(op->getNumRegions() == 0 ? visit(op, state) : visitRegions(op, state)))
        return failure();
    return success();
  }

  LogicalResult visitRegions(Operation* op, State& state) {
    if (isa<scf::IfOp>(op)) {
      State other = state;
      if (failed(follow(op->getRegion(0).front(), state)) ||
          (!op->getRegion(1).empty() && failed(follow(op->getRegion(1).front(), other))))
        return failure();
      state.merge(other);
      return success();
    }
    const State before = state;
    for (int round = 0; round < 2; ++round) {
      for (Region& region : op->getRegions())
        if (failed(follow(region.front(), state)))
          return failure();
      if (state.release == before.release && state.copies == before.copies)
        break;
    }
    state.merge(before);
    return success();
  }

  LogicalResult requireNoCopy(Operation* op, const State& state, StringRef action, bool readsOnly) {
    for (Operation* pending : state.copies) {
      const bool fills = !sendsOut(pending);
      if (!fills && readsOnly)
        continue;
      InFlightDiagnostic report = error(op);
      report << "is " << action << " while a copy " << (fills ? "into" : "from")
             << " it is still in flight";
      const StringRef handle = nameOf(pending->getLoc());
      report.attachNote(pending->getLoc()) << "the copy starts here";
      attachHint(report) << "call " << (handle.empty() ? "its " : handle) << ".wait() first";
      return report;
    }
    return success();
  }

  LogicalResult visitRelease(Operation* op, State& state) {
    const bool pushes = isa<PushOp>(op);
    if (pushes != reserved) {
      InFlightDiagnostic report = error(op);
      report << (pushes ? "is pushed, but it came from wait()"
                        : "is popped, but it came from reserve()");
      report.attachNote(acquire->getLoc()) << "it is acquired here";
      attachHint(report) << "call " << (pushes ? "pop()" : "push()") << " instead";
      return report;
    }
    state.release = op;
    return requireNoCopy(op, state, pushes ? "pushed" : "popped", false);
  }

  LogicalResult visit(Operation* op, State& state) {
    if (auto await = dyn_cast<AwaitOp>(op)) {
      state.copies.remove(await.getTransfer().getDefiningOp());
      return success();
    }
    if (auto all = dyn_cast<AwaitAllOp>(op))
      state.copies.remove_if(
          [&](Operation* copy) { return isa<CopyOp>(copy) && sendsOut(copy) == all.getWrites(); });
    if (isa<AwaitAllOp, ReadyOp>(op))
      return success();
    if (state.release) {
      InFlightDiagnostic report = error(op);
      report << (isa<PushOp, PopOp>(op) ? "is released again" : "is used") << " after it has been "
             << (reserved ? "pushed" : "popped");
      report.attachNote(state.release->getLoc())
          << "it is released here" << (state.release == op ? ", in the previous iteration" : "");
      return report;
    }
    if (isa<PushOp, PopOp>(op))
      return visitRelease(op, state);
    auto local = dyn_cast<LocalCopyOp>(op);
    const bool reads = sendsOut(op) || isa<SendOp, ReadElementOp, LoadOp>(op) ||
                       (local && local.getSlot() != slot);
    if (failed(requireNoCopy(op, state, reads ? "read" : "written", reads)))
      return failure();
    if (isa<CopyOp, ReceiveOp>(op))
      state.copies.insert(op);
    if (isa<StoreOp>(op) && roleOf(op->getParentOfType<func::FuncOp>()) != KernelRole::Compute)
      return emitError(
          op->getLoc(),
          "store() belongs in a @ttl.compute() kernel, and this is a @ttl.datamovement() kernel");
    if (isa<StoreOp, LoadOp>(op) && reads == reserved)
      return op->emitOpError("has a slot from the wrong side of its buffer");
    return success();
  }

  Operation* acquire;
  Value slot;
  bool reserved;
  /// By block: the ops that use the slot, or that hold one that does.
  DenseMap<Block*, llvm::SmallSetVector<Operation*, 4>> relevant;
};

struct VerifyBlocks : impl::VerifyBlocksBase<VerifyBlocks> {
  void runOnOperation() override {
    for (Operation* acquire : collectAny<ReserveOp, WaitOp>(getOperation()))
      if (failed(SlotChecker(acquire).run()))
        return signalPassFailure();
  }
};

} // namespace
} // namespace tw::ttl
