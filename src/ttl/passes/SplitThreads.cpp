// SplitThreads: makes three concurrent kernels of a unified body.
//
// Arithmetic goes to the compute kernel, copies to the first data-movement kernel, and what
// `if_src` calls to the second. A block's acquire and release follow its users. Loops, branches and
// scalars are copied to all three, and vanish later where they have nothing to do.

#include "ttl/passes/Staging.h"

#include <mlir/Analysis/SliceAnalysis.h>

namespace tw::ttl {

#define GEN_PASS_DEF_SPLITTHREADS
#include <Passes.h.inc>

namespace {

using namespace mlir;

/// Empty for an op that every kernel has.
StringRef roleOfOp(Operation* op) {
  const auto stated = op->getAttrOfType<StringAttr>(attr::kRole);
  if (isExpression(op) || isa<StoreOp, ReadBackOp>(op))
    return "compute";
  if (isa<AwaitOp, ReadyOp>(op))
    return roleOfOp(op->getOperand(0).getDefiningOp());
  if (isa<CopyOp, AwaitAllOp, LocalCopyOp, SendOp, ReceiveOp, ReadElementOp, WriteElementOp,
          SemaphoreOp>(op))
    return stated ? stated.getValue() : "reader";
  return stated && isa<ReserveOp, WaitOp, PushOp, PopOp>(op) ? stated.getValue() : "";
}

LogicalResult assignBlock(Operation* acquire) {
  Operation* decider = nullptr;
  const auto isRelease = llvm::IsaPred<PushOp, PopOp>;
  const bool onlyReleased = llvm::all_of(acquire->getUsers(), isRelease);
  for (Operation* user : acquire->getUsers()) {
    if (roleOfOp(user).empty() || (isRelease(user) && !onlyReleased))
      continue;
    if (decider && roleOfOp(decider) != roleOfOp(user)) {
      InFlightDiagnostic error = emitError(decider->getLoc());
      error << "one block of '" << bufferOf(acquire->getResult(0)).getSymName()
            << "' is used by two threads";
      error.attachNote(user->getLoc()) << "the other use is here";
      attachHint(error) << "pass it on with reserve() in one and wait() in the other";
      return error;
    }
    decider = user;
  }
  if (!decider)
    return emitError(acquire->getLoc(),
                     "nothing uses this block, so its release needs kernel= to say whose it is");
  const StringAttr role = StringAttr::get(acquire->getContext(), roleOfOp(decider));
  acquire->setAttr(attr::kRole, role);
  for (Operation* release : llvm::make_filter_range(acquire->getUsers(), isRelease))
    release->setAttr(attr::kRole, role);
  return success();
}

void keepOnly(func::FuncOp kernel, StringRef role) {
  SmallVector<Operation*> foreign;
  kernel.walk([&](Operation* op) {
    if (const StringRef own = roleOfOp(op); !own.empty() && own != role)
      foreign.push_back(op);
  });
  for (Operation* op : llvm::reverse(foreign)) {
    OpBuilder builder(op);
    if (!op->use_empty())
      op->replaceAllUsesWith(ForeignOp::create(builder, op->getLoc(), op->getResultTypes()[0]));
    op->erase();
  }
  // The thread that reads a value makes the checks that depend on it.
  llvm::SetVector<Operation*> dependent;
  for (ForeignOp value : collect<ForeignOp>(kernel))
    getForwardSlice(value.getOperation(), &dependent);
  for (Operation* check : llvm::filter_to_vector(dependent, llvm::IsaPred<AssertOp>))
    check->erase();
  if (role != "compute") {
    for (Operation* op : collectAny<scf::ForOp, scf::IfOp>(kernel)) {
      // A block that is yielded on must still be one when its yield is rebuilt.
      SmallVector<Value> blocks = llvm::filter_to_vector(ValueRange(op->getResults()), isBlock);
      llvm::append_range(blocks, llvm::make_filter_range(op->getRegion(0).getArguments(), isBlock));
      auto top = OpBuilder::atBlockBegin(&kernel.front());
      for (Value block : blocks)
        block.replaceAllUsesWith(ForeignOp::create(top, op->getLoc(), block.getType()));
      dropBlocks(op);
    }
  }
  kernel->setAttr(attr::kRole, StringAttr::get(kernel.getContext(), role));
}

struct SplitThreads : impl::SplitThreadsBase<SplitThreads> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp body : collect<func::FuncOp>(getOperation())) {
      if (body->getAttrOfType<StringAttr>(attr::kRole) != StringAttr::get(&getContext(), "unified"))
        continue;
      eraseUnusedValues(body);
      for (Operation* acquire : collectAny<ReserveOp, WaitOp>(body))
        if (failed(assignBlock(acquire)))
          return signalPassFailure();
      for (const auto& [role, name] :
           {std::pair("compute", "compute"), {"reader", "move"}, {"writer", "send"}}) {
        func::FuncOp kernel = body.clone();
        kernel.setName(name);
        symbols.insert(kernel);
        keepOnly(kernel, role);
      }
      symbols.erase(body);
    }
  }
};

} // namespace
} // namespace tw::ttl
