// VerifyBlocks: follows each acquired block through its kernel, and reports what would be a race
// or a lost block on the chip: a use after its release, a release on the wrong side, a block that
// is touched while a copy is in flight. Both arms of a branch are followed, and a loop's body
// twice, so that what one iteration leaves undone meets the next.
//
// Only what is wrong on every path to its place is an error. A copy that is in flight on some paths
// gets a wait. A block that is released on some gets a flag, which the kernel checks as it runs:
//
//   scf.if %a { ttl.push %s }         %f = ttl.flag
//   scf.if %b { ttl.push %s }   =>    scf.if %a { ttl.push %s; ttl.set_flag %f }
//                                     scf.if %b { ttl.assert (ttl.read_flag %f) in 0 to 0
//                                                 ttl.push %s; ttl.set_flag %f }

#include "support/Text.h"
#include "ttl/transforms/Lifetimes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_VERIFYBLOCKS
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

/// What is known of a slot at one place.
struct State {
  Operation* release = nullptr; ///< On some path to here.
  bool alwaysReleased = false;
  llvm::SmallSetVector<Operation*, 2> copies; ///< In flight on some path.
  llvm::SmallSetVector<Operation*, 2> alwaysInFlight;

  void merge(const State& other) {
    release = release ? release : other.release;
    alwaysReleased &= other.alwaysReleased;
    copies.insert_range(other.copies);
    alwaysInFlight.remove_if([&](Operation* copy) { return !other.alwaysInFlight.contains(copy); });
  }

  void land(function_ref<bool(Operation*)> lands) {
    copies.remove_if(lands);
    alwaysInFlight.remove_if(lands);
  }
};

/// The number of iterations that a loop is sure to make.
int64_t leastTrips(Operation* op) {
  auto loop = cast<scf::ForOp>(op);
  const std::optional<APInt> trips = loop.getStaticTripCount();
  return trips && loop.getOps<ExitIfOp>().empty() ? trips->getSExtValue() : 0;
}

bool sendsOut(Operation* transfer) {
  auto copy = dyn_cast<CopyOp>(transfer);
  return copy && copy.getWrites();
}

/// Whether two parts of a slot overlap is known only when the kernel runs, and is checked then.
bool movesPart(Operation* op) {
  auto copy = dyn_cast<CopyOp>(op);
  auto send = dyn_cast<SendOp>(op);
  return (copy && copy.getPitches()) || (send && send.getOffset());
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
      if (tagOf(user))
        acquire->getBlock()->walk([&](AwaitPostedOp await) { markRelevant(await); });
    }
  }

  LogicalResult run() {
    State state;
    if (failed(follow(*acquire->getBlock(), state)))
      return failure();
    addWaits();
    addFlag();
    return success();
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
    const int64_t trips = leastTrips(op);
    for (int64_t round = 0; round < 2; ++round) {
      const State skipped = state;
      if (failed(follow(op->getRegion(0).front(), state)))
        return failure();
      if (round >= trips)
        state.merge(skipped);
      if (state.release == before.release && state.copies == before.copies)
        break;
    }
    return success();
  }

  LogicalResult requireNoCopy(Operation* op, State& state, StringRef action, bool readsOnly) {
    for (Operation* pending : llvm::to_vector(state.copies)) {
      const bool fills = !sendsOut(pending);
      if ((!fills && readsOnly) || (movesPart(op) && movesPart(pending)))
        continue;
      const bool canWait =
          isa<CopyOp>(pending) || tagOf(pending) || pending->getBlock()->findAncestorOpInBlock(*op);
      if (canWait && !state.alwaysInFlight.contains(pending)) {
        missingWaits.insert({op, pending});
        state.copies.remove(pending);
        continue;
      }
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

  void addWaits() {
    for (const auto& [op, pending] : missingWaits) {
      OpBuilder builder(op);
      if (auto copy = dyn_cast<CopyOp>(pending))
        AwaitAllOp::create(builder, op->getLoc(), copy.getWrites());
      else if (const IntegerAttr tag = tagOf(pending))
        AwaitPostedOp::create(builder, op->getLoc(), tag);
      else
        AwaitOp::create(builder, op->getLoc(), pending->getResult(0));
    }
  }

  std::string useAfterRelease(Operation* op) const {
    return concat(isa<PushOp, PopOp>(op) ? "is released again" : "is used", " after it has been ",
                  reserved ? "pushed" : "popped");
  }

  void addFlag() {
    if (doubtful.empty())
      return;
    OpBuilder builder(acquire->getNextNode());
    const Value flag = FlagOp::create(builder, named("released", acquire->getLoc()),
                                      ArgumentType::get(builder.getContext()));
    for (Operation* release :
         llvm::make_filter_range(slot.getUsers(), llvm::IsaPred<PushOp, PopOp>)) {
      builder.setInsertionPointAfter(release);
      SetFlagOp::create(builder, release->getLoc(), flag);
    }
    for (Operation* op : doubtful) {
      builder.setInsertionPoint(op);
      const Location at = unnamed(op->getLoc());
      const Value released = ReadFlagOp::create(builder, at, builder.getI32Type(), flag);
      if (!op->hasAttr(attr::kIfHeld)) {
        AssertOp::create(
            builder, at, released, 0, 0,
            concat("the block of '", bufferOf(slot).getSymName().str(), "' ", useAfterRelease(op)));
        continue;
      }
      const Value held = arith::CmpIOp::create(builder, at, arith::CmpIPredicate::eq, released,
                                               arith::ConstantIntOp::create(builder, at, 0, 32));
      op->moveBefore(scf::IfOp::create(builder, at, held).thenYield());
    }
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
    state.alwaysReleased = true;
    return requireNoCopy(op, state, pushes ? "pushed" : "popped", false);
  }

  LogicalResult visit(Operation* op, State& state) {
    if (auto await = dyn_cast<AwaitOp>(op)) {
      state.land([&](Operation* copy) { return copy == await.getTransfer().getDefiningOp(); });
      return success();
    }
    if (auto all = dyn_cast<AwaitAllOp>(op))
      state.land(
          [&](Operation* copy) { return isa<CopyOp>(copy) && sendsOut(copy) == all.getWrites(); });
    if (isa<AwaitPostedOp>(op))
      state.land([&](Operation* receive) { return tagOf(receive) == tagOf(op); });
    if (isa<AwaitAllOp, AwaitPostedOp, ReadyOp>(op))
      return success();
    if (state.release)
      doubtful.insert(op);
    if (state.alwaysReleased && !op->hasAttr(attr::kIfHeld)) {
      InFlightDiagnostic report = error(op);
      report << useAfterRelease(op);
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
    if (isa<CopyOp, ReceiveOp>(op)) {
      state.copies.insert(op);
      state.alwaysInFlight.insert(op);
    }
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
  llvm::SetVector<Operation*> doubtful; ///< The uses that follow a release on some paths.
  llvm::SetVector<std::pair<Operation*, Operation*>> missingWaits; ///< Each use with its transfer.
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
