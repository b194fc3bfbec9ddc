// SplitThreads: makes three concurrent kernels of a unified body.
//
// Arithmetic goes to the compute kernel, copies to the first data-movement kernel, and what
// `if_src` calls to the second. A block's acquire and release follow its users. Loops, branches and
// scalars are copied to all three, and vanish later where they have nothing to do. A signpost goes
// to each kernel that has work in it, and a print to the one that knows what it depends on.

#include "ttl/transforms/Lifetimes.h"
#include "ttl/transforms/Signposts.h"
#include "ttl/transforms/Staging.h"

#include <mlir/Analysis/SliceAnalysis.h>

namespace tw::ttl {

#define GEN_PASS_DEF_SPLITTHREADS
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

using Roles = SmallVector<StringRef, 3>;

/// Empty for an op that every kernel has.
Roles rolesOf(Operation* op) {
  if (const auto several = op->getAttrOfType<ArrayAttr>(attr::kRoles))
    return Roles(several.getAsValueRange<StringAttr>());
  if (const auto stated = op->getAttrOfType<StringAttr>(attr::kRole))
    return {stated.getValue()};
  if (isExpression(op) || isa<StoreOp, ReadBackOp, PrintDstOp>(op))
    return {"compute"};
  if (isa<AwaitOp, ReadyOp>(op))
    return rolesOf(op->getOperand(0).getDefiningOp());
  if (isa<CopyOp, AwaitAllOp, LocalCopyOp, SendOp, ReceiveOp, ReceiveSliceOp, AwaitPostedOp,
          ReadElementOp, WriteElementOp, SemaphoreOp, PrintTensorOp>(op))
    return {"reader"};
  return {};
}

void assign(Operation* op, const Roles& roles) {
  op->setAttr(attr::kRoles, Builder(op->getContext()).getStrArrayAttr(roles));
}

/// For a block that only C++ uses: the first call after its acquire that may, if one kernel makes
/// it.
Operation* borrowerOf(Operation* acquire) {
  for (Operation* next = acquire; next; next = next->getNextNode()) {
    if (isa<PushOp, PopOp>(next) && next->getOperand(0) == acquire->getResult(0))
      break;
    for (const CallOp call : collect<CallOp>(next))
      if (mayBorrow(call, acquire) && rolesOf(call).size() == 1)
        return call;
  }
  return nullptr;
}

LogicalResult assignBlock(Operation* acquire) {
  Operation* decider = nullptr;
  const auto follows = llvm::IsaPred<PushOp, PopOp, PrintBlockOp>;
  const bool unused = llvm::all_of(acquire->getUsers(), follows);
  for (Operation* user : acquire->getUsers()) {
    if (rolesOf(user).empty() || (follows(user) && !unused))
      continue;
    if (decider && rolesOf(decider) != rolesOf(user)) {
      InFlightDiagnostic error = emitError(decider->getLoc());
      error << "one block of '" << bufferOf(acquire->getResult(0)).getSymName()
            << "' is used by two threads";
      error.attachNote(user->getLoc()) << "the other use is here";
      attachHint(error) << "pass it on with reserve() in one and wait() in the other";
      return error;
    }
    decider = user;
  }
  decider = decider ? decider : borrowerOf(acquire);
  if (!decider)
    return emitError(acquire->getLoc(),
                     "nothing uses this block, so its release needs kernel= to say whose it is");
  const Roles roles = rolesOf(decider);
  assign(acquire, roles);
  for (Operation* user : llvm::make_filter_range(acquire->getUsers(), follows))
    assign(user, roles);
  return success();
}

/// A kernel that has all the integers behind an op and behind the loops and branches round it.
StringRef roleThatKnows(Operation* op) {
  Roles able = {"compute", "reader", "writer"};
  llvm::SetVector<Operation*> behind;
  behind.insert(op);
  for (size_t i = 0; i < behind.size(); ++i) {
    Operation* next = behind[i];
    if (const Roles own = rolesOf(next); !own.empty()) {
      llvm::erase_if(able, [&](StringRef role) { return !llvm::is_contained(own, role); });
      continue;
    }
    for (Value operand : next->getOperands()) {
      if (isBlock(operand))
        continue;
      Operation* source = operand.getDefiningOp();
      source = source ? source : operand.getParentBlock()->getParentOp();
      behind.insert(source);
      const bool carried = operand.getDefiningOp() || cast<BlockArgument>(operand).getArgNumber();
      for (Region& region : source->getRegions())
        if (carried && !region.empty())
          behind.insert(region.front().getTerminator());
    }
    if (!isa<func::FuncOp>(next->getParentOp()))
      behind.insert(next->getParentOp());
  }
  return able.empty() ? "compute" : able.front();
}

void assignPrints(func::FuncOp body) {
  Operation* following = nullptr;
  const SmallVector<Operation*> prints =
      collectAny<PrintOp, PrintBufferOp, PrintBlockOp, PrintTensorOp, PrintDstOp>(body);
  for (Operation* op : llvm::reverse(prints)) {
    if (auto text = dyn_cast<PrintOp>(op); text && text.getCaption() && following)
      assign(op, rolesOf(following));
    else if (rolesOf(op).empty())
      assign(op, {roleThatKnows(op)});
    following = op;
  }
}

/// Inner ones first, so that one with no work in it counts as work for those round it.
void assignSignposts(func::FuncOp body) {
  for (auto [begin, end] : signpostsIn(body)) {
    Roles roles;
    for (Operation* statement = begin; statement != end; statement = statement->getNextNode())
      statement->walk([&](Operation* op) {
        for (const StringRef role : rolesOf(op))
          if (!llvm::is_contained(roles, role))
            roles.push_back(role);
      });
    if (roles.empty())
      roles = {roleThatKnows(begin)};
    assign(begin, roles);
    assign(end, roles);
  }
}

void keepOnly(func::FuncOp kernel, StringRef role) {
  SmallVector<Operation*> foreign;
  kernel.walk([&](Operation* op) {
    if (const Roles own = rolesOf(op);
        op != kernel && !own.empty() && !llvm::is_contained(own, role))
      foreign.push_back(op);
  });
  for (Operation* op : llvm::reverse(foreign)) {
    OpBuilder builder(op);
    if (!op->use_empty())
      op->replaceAllUsesWith(ForeignOp::create(builder, op->getLoc(), op->getResultTypes()[0]));
    op->erase();
  }
  kernel.walk([](Operation* op) { op->removeAttr(attr::kRoles); });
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
      assignPrints(body);
      assignSignposts(body);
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
