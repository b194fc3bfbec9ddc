// MaterializeLoopState: removes blocks from the results of loops and branches.
//
// A sum, whose running value is only ever added to, stays in one reserved slot at DST's width, and
// the packer adds each term to it:
//
//   %r = scf.for iter_args(%sum = %init) {      %s = ttl.reserve @sum; ttl.store %init, %s
//     %next = ttl.apply "add"(%sum, %x)    =>   scf.for { ttl.store %x, %s {accumulate} }
//     scf.yield %next                           ttl.push %s; %r = ttl.load (ttl.wait @sum)
//   }
//
// A sum in a reserved block of 16 bits is likewise made in a hidden slot, and stored when it is
// whole.
//
// Any other carried value goes round a buffer of two blocks: each iteration waits for the old one
// and pushes the new one. The result of a branch is stored to one slot by either arm. In all three
// the kernel takes out exactly what it has put in, so it can never wait for itself in vain, and a
// loop that does not run leaves the initial value.

#include "ttl/transforms/Staging.h"

namespace tw::ttl {

#define GEN_PASS_DEF_MATERIALIZELOOPSTATE
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

/// The way of a running sum through a loop's body.
struct SumChain {
  SmallVector<OpOperand*> additions; ///< The sum's place in each.
  SmallVector<Value> links;          ///< All values that stand for the sum.

  /// Follows the sum to the end of `block`. Returns its position in the yield, or nothing if it is
  /// used for anything but adding to it.
  std::optional<unsigned> follow(Value sum, Block& block) {
    while (true) {
      SmallVector<OpOperand*> uses;
      for (OpOperand& use : sum.getUses())
        if (block.findAncestorOpInBlock(*use.getOwner()))
          uses.push_back(&use);
      if (uses.empty())
        return std::nullopt;
      Operation* statement = block.findAncestorOpInBlock(*uses[0]->getOwner());
      if (!llvm::all_of(uses,
                        [&](OpOperand* use) { return statement->isAncestor(use->getOwner()); }))
        return std::nullopt;

      if (auto branch = dyn_cast<scf::IfOp>(statement))
        sum = throughBranch(sum, branch);
      else if (uses.size() != 1 || uses[0]->getOwner() != statement)
        return std::nullopt;
      else if (isa<scf::YieldOp>(statement))
        return uses[0]->getOperandNumber();
      else
        sum = throughUse(*uses[0]);
      if (!sum)
        return std::nullopt;
      links.push_back(sum);
    }
  }

  bool followLoop(scf::ForOp loop, BlockArgument sum) {
    links.push_back(sum);
    return follow(sum, *loop.getBody()) == sum.getArgNumber() - 1;
  }

  Value throughBranch(Value sum, scf::IfOp branch) {
    const std::optional<unsigned> position = follow(sum, *branch.thenBlock());
    return position && follow(sum, *branch.elseBlock()) == position ? branch.getResult(*position)
                                                                    : Value();
  }

  Value throughUse(OpOperand& use) {
    if (auto loop = dyn_cast<scf::ForOp>(use.getOwner()))
      return followLoop(loop, loop.getTiedLoopRegionIterArg(&use)) ? loop.getTiedLoopResult(&use)
                                                                   : Value();
    auto add = dyn_cast<ApplyOp>(use.getOwner());
    if (!add || add.getFunction() != "add" || add.getType() != use.get().getType())
      return {};
    additions.push_back(&use);
    return add;
  }
};

BufferOp bufferFor(Operation* owner, Value value, int64_t blocks) {
  BufferOp buffer = createBufferFor(owner, value, blocks, "carried");
  buffer.setCarried(true);
  return buffer;
}

/// Pushes `slot` after `owner`, and lets what used `result` read it from there.
void publish(Operation* owner, Value slot, Value result) {
  OpBuilder builder(owner->getContext());
  builder.setInsertionPointAfter(owner);
  PushOp::create(builder, owner->getLoc(), slot);
  result.replaceAllUsesWith(consume(builder, owner->getLoc(), bufferOf(slot), result.getType()));
}

/// Right after a yielded value is defined, its sources are still held.
OpBuilder builderForYielded(Value value, Block& block) {
  Operation* definition = value.getDefiningOp();
  const bool local = definition && definition->getBlock() == &block && isExpression(definition);
  return OpBuilder(local ? definition->getNextNode() : block.getTerminator());
}

void lowerSum(scf::ForOp loop, BlockArgument sum, const SumChain& chain) {
  const Value initial = loop.getTiedLoopInit(sum)->get();
  OpBuilder builder(loop);
  const BufferOp buffer = bufferFor(loop, sum, 1);
  buffer->removeAttr(attr::kRoundsSum); // Not if it comes to stay in DST; so the slot is marked.
  const Value slot = reserve(builder, loop.getLoc(), buffer);
  slot.getDefiningOp()->setAttr(attr::kSum, builder.getUnitAttr());
  StoreOp::create(builder, loop.getLoc(), initial, slot);
  for (OpOperand* addition : chain.additions) {
    Operation* add = addition->getOwner();
    builder.setInsertionPoint(add);
    StoreOp::create(builder, add->getLoc(), add->getOperand(1 - addition->getOperandNumber()), slot,
                    /*accumulate=*/true);
  }
  for (Value link : chain.links)
    link.replaceAllUsesWith(initial); // Only dead additions and yields are left to use it.
  publish(loop, slot, loop.getTiedLoopResult(sum));
}

void lowerRecurrence(scf::ForOp loop, BlockArgument carried) {
  const Location location = loop.getLoc();
  const BufferOp buffer = bufferFor(loop, carried, 2);
  OpBuilder builder(loop);
  produce(builder, location, loop.getTiedLoopInit(carried)->get(), buffer);

  const Value next = loop.getTiedLoopYieldedValue(carried)->get();
  builder = builderForYielded(next, *loop.getBody());
  produce(builder, next.getLoc(), next, buffer);
  builder.setInsertionPointToStart(loop.getBody());
  carried.replaceAllUsesWith(consume(builder, carried.getLoc(), buffer, carried.getType()));

  builder.setInsertionPointAfter(loop);
  loop.getTiedLoopResult(carried).replaceAllUsesWith(
      consume(builder, location, buffer, carried.getType()));
}

void lowerLoop(scf::ForOp loop) {
  for (const BlockArgument carried : loop.getRegionIterArgs()) {
    if (!isBlock(carried) || (carried.use_empty() && loop.getTiedLoopResult(carried).use_empty()))
      continue;
    if (SumChain chain; chain.followLoop(loop, carried))
      lowerSum(loop, carried, chain);
    else
      lowerRecurrence(loop, carried);
  }
}

void lowerBranch(scf::IfOp branch) {
  for (const OpResult result : branch.getResults()) {
    if (!isBlock(result) || result.use_empty())
      continue;
    OpBuilder builder(branch);
    const Value slot = reserve(builder, branch.getLoc(), bufferFor(branch, result, 1));
    for (Block* arm : {branch.thenBlock(), branch.elseBlock()}) {
      const Value value = arm->getTerminator()->getOperand(result.getResultNumber());
      builder = builderForYielded(value, *arm);
      StoreOp::create(builder, value.getLoc(), value, slot);
    }
    publish(branch, slot, result);
  }
}

bool addsToSum(Operation* op) { return isa<StoreOp>(op) && op->hasAttr(attr::kSum); }

bool widensSums(Operation* op) {
  return computeConfigOf(op).fp32Dst &&
         !op->getParentOfType<func::FuncOp>()->hasAttr(attr::kNarrowSums);
}

/// Reads the slot back after its last store. Fails if something needs it in L1 before that.
LogicalResult readBackSum(ReserveOp reserve) {
  Block* block = reserve->getBlock();
  Operation* last = reserve;
  for (Operation* user : reserve->getUsers())
    if (Operation* statement = block->findAncestorOpInBlock(*user);
        isa<StoreOp>(user) && last->isBeforeInBlock(statement))
      last = statement;
  const auto isEarly = [&](Operation* op) {
    Operation* statement = block->findAncestorOpInBlock(*op);
    return statement && reserve->isBeforeInBlock(statement) && !last->isBeforeInBlock(statement);
  };
  for (Operation* user : reserve->getUsers())
    if (!isa<StoreOp, PrintBlockOp, ReadBackOp>(user) && isEarly(user))
      return failure();
  for (const CallOp call : collect<CallOp>(block->getParentOp()))
    if (mayUse(call, bufferOf(reserve)) && isEarly(call))
      return failure();
  const SlotType type = reserve.getType();
  OpBuilder builder(last->getNextNode());
  ReadBackOp::create(builder, reserve.getLoc(),
                     builder.getType<BlockType>(type.getShape(), type.getFormat(), type.getTile()),
                     reserve);
  return success();
}

/// Reserves a hidden slot that takes the stores of `slot` for a while.
Value reserveHidden(Value slot) {
  Operation* acquire = slot.getDefiningOp();
  auto type = cast<SlotType>(slot.getType());
  const bool isSum = llvm::any_of(slot.getUsers(), addsToSum);
  if (isSum && widensSums(acquire))
    type = SlotType::get(slot.getContext(), type.getShape(), DataFormat::Float32, type.getTile());
  BufferOp buffer = createHiddenBuffer(acquire, slot.getLoc(), type, 1, "stored");
  buffer.setCarried(isSum);
  OpBuilder builder(acquire->getNextNode());
  const Value hidden = reserve(builder, slot.getLoc(), buffer);
  if (isSum)
    hidden.getDefiningOp()->setAttr(attr::kSum, builder.getUnitAttr());
  return hidden;
}

/// Just before `user`, moves what `hidden` holds to `slot`. Returns it as a value.
Value handOver(Value hidden, Value slot, Operation* user) {
  OpBuilder builder(user);
  const auto type = cast<SlotType>(slot.getType());
  PushOp::create(builder, user->getLoc(), hidden);
  const Value contents =
      consume(builder, user->getLoc(), bufferOf(hidden),
              builder.getType<BlockType>(type.getShape(), type.getFormat(), type.getTile()));
  StoreOp::create(builder, user->getLoc(), contents, slot);
  return contents;
}

/// The unpacker cannot see a reserved slot, so the stores so far go to a hidden one instead.
void lowerReadBack(ReadBackOp read) {
  const Value hidden = reserveHidden(read.getSlot());
  read.getSlot().replaceUsesWithIf(hidden, [&](OpOperand& use) {
    return isa<StoreOp, PrintBlockOp>(use.getOwner()) &&
           read->getBlock()->findAncestorOpInBlock(*use.getOwner())->isBeforeInBlock(read);
  });
  read.replaceAllUsesWith(handOver(hidden, read.getSlot(), read));
  read.erase();
}

/// For a sum that is pushed inside the loop or the branch that builds it. Every path has one push.
void widenUntilPushes(ReserveOp reserve) {
  const auto mayRead = [&](CallOp call) { return mayUse(call, bufferOf(reserve)); };
  if (llvm::none_of(reserve->getUsers(), addsToSum) ||
      !llvm::all_of(reserve->getUsers(), llvm::IsaPred<StoreOp, PrintBlockOp, PushOp>) ||
      llvm::any_of(collect<CallOp>(reserve->getParentOp()), mayRead))
    return;
  const Value hidden = reserveHidden(reserve);
  reserve->replaceUsesWithIf(ValueRange(hidden),
                             [](OpOperand& use) { return !isa<PushOp>(use.getOwner()); });
  for (Operation* push : llvm::to_vector(reserve->getUsers()))
    handOver(hidden, reserve, push);
}

struct MaterializeLoopState : impl::MaterializeLoopStateBase<MaterializeLoopState> {
  using MaterializeLoopStateBase::MaterializeLoopStateBase;

  void runOnOperation() override {
    SmallVector<ReserveOp> pushedEarly;
    for (ReserveOp reserve : collect<ReserveOp>(getOperation())) {
      if (llvm::none_of(reserve->getUsers(), addsToSum))
        continue;
      reserve->setAttr(attr::kSum, UnitAttr::get(&getContext()));
      if (allowHidden && widensSums(reserve) &&
          reserve.getType().getFormat() != DataFormat::Float32 && failed(readBackSum(reserve)))
        pushedEarly.push_back(reserve);
    }
    llvm::for_each(collect<ReadBackOp>(getOperation()), lowerReadBack);
    llvm::for_each(pushedEarly, widenUntilPushes);
    // Outermost first, so that a sum is found whole, through the loops and branches inside it.
    for (Operation* op : collectAny<scf::ForOp, scf::IfOp>(getOperation())) {
      if (auto loop = dyn_cast<scf::ForOp>(op))
        lowerLoop(loop);
      else
        lowerBranch(cast<scf::IfOp>(op));
      dropBlocks(op);
    }
    eraseUnusedValues(getOperation());
  }
};

} // namespace
} // namespace tw::ttl
