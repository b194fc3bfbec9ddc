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
// Any other carried value goes round a buffer of two blocks: each iteration waits for the old one
// and pushes the new one. The result of a branch is stored to one slot by either arm. In all three
// the kernel takes out exactly what it has put in, so it can never wait for itself in vain, and a
// loop that does not run leaves the initial value.

#include "ttl/passes/Staging.h"

namespace tw::ttl {

#define GEN_PASS_DEF_MATERIALIZELOOPSTATE
#include <Passes.h.inc>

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

BufferOp bufferFor(Operation* owner, Value value, DataFormat format, int64_t blocks) {
  const auto type =
      SlotType::get(owner->getContext(), cast<BlockType>(value.getType()).getShape(), format);
  BufferOp buffer = createHiddenBuffer(owner, value.getLoc(), type, blocks, "carried");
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

void lowerSum(scf::ForOp loop, BlockArgument sum, const SumChain& chain, DataFormat format) {
  const Value initial = loop.getTiedLoopInit(sum)->get();
  OpBuilder builder(loop);
  const Value slot = reserve(builder, loop.getLoc(), bufferFor(loop, sum, format, 1));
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
  const BufferOp buffer = bufferFor(loop, carried, stagingFormat(carried), 2);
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

void lowerLoop(scf::ForOp loop, bool narrowSums) {
  for (const BlockArgument carried : loop.getRegionIterArgs()) {
    if (!isBlock(carried) || (carried.use_empty() && loop.getTiedLoopResult(carried).use_empty()))
      continue;
    if (SumChain chain; chain.followLoop(loop, carried))
      lowerSum(loop, carried, chain, narrowSums ? stagingFormat(carried) : dstFormat(loop));
    else
      lowerRecurrence(loop, carried);
  }
}

void lowerBranch(scf::IfOp branch) {
  for (const OpResult result : branch.getResults()) {
    if (!isBlock(result) || result.use_empty())
      continue;
    OpBuilder builder(branch);
    const Value slot =
        reserve(builder, branch.getLoc(), bufferFor(branch, result, stagingFormat(result), 1));
    for (Block* arm : {branch.thenBlock(), branch.elseBlock()}) {
      const Value value = arm->getTerminator()->getOperand(result.getResultNumber());
      builder = builderForYielded(value, *arm);
      StoreOp::create(builder, value.getLoc(), value, slot);
    }
    publish(branch, slot, result);
  }
}

/// The unpacker cannot see a reserved slot, so the stores so far go to a hidden one instead.
void lowerReadBack(ReadBackOp read) {
  const Value slot = read.getSlot();
  const BufferOp buffer =
      createHiddenBuffer(read, slot.getLoc(), read.getSlot().getType(), 1, "stored");
  OpBuilder builder(slot.getDefiningOp()->getNextNode());
  const Value hidden = reserve(builder, read.getLoc(), buffer);
  read.getSlot().replaceUsesWithIf(hidden, [&](OpOperand& use) {
    return isa<StoreOp, PrintBlockOp>(use.getOwner()) &&
           read->getBlock()->findAncestorOpInBlock(*use.getOwner())->isBeforeInBlock(read);
  });
  builder.setInsertionPoint(read);
  PushOp::create(builder, read.getLoc(), hidden);
  const Value contents = consume(builder, read.getLoc(), buffer, read.getType());
  StoreOp::create(builder, read.getLoc(), contents, slot);
  read.replaceAllUsesWith(contents);
  read.erase();
}

struct MaterializeLoopState : impl::MaterializeLoopStateBase<MaterializeLoopState> {
  using MaterializeLoopStateBase::MaterializeLoopStateBase;

  void runOnOperation() override {
    llvm::for_each(collect<ReadBackOp>(getOperation()), lowerReadBack);
    // Outermost first, so that a sum is found whole, through the loops and branches inside it.
    for (Operation* op : collectAny<scf::ForOp, scf::IfOp>(getOperation())) {
      if (auto loop = dyn_cast<scf::ForOp>(op))
        lowerLoop(loop, narrowSums);
      else
        lowerBranch(cast<scf::IfOp>(op));
      dropBlocks(op);
    }
    eraseUnusedValues(getOperation());
  }
};

} // namespace
} // namespace tw::ttl
