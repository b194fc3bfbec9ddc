// InsertIntermediateDfbs: stages in L1 the values that cannot wait in DST for their store.
//
//   %e = ttl.apply "exp"(%x)          %e = ttl.apply "exp"(%x)
//   %r = ttl.reduce %e          =>    ttl.store %e, (ttl.reserve @e_dfb), and push
//                                     %r = ttl.reduce (ttl.load (ttl.wait @e_dfb))
//
// Everything else is computed where it is stored. A value is staged where it is defined if
//   - a matmul, reduction, broadcast or transpose takes it: they read only from L1;
//   - it is a reduction that is not stored at once: only the packer clears the rest of its tiles;
//   - it would otherwise be computed for several stores, or again in each iteration of a loop;
//   - a block that it is computed from is popped before the value is used;
//   - it changes shape, or is rounded to a block float, which only the packer can do.
// The kernel pushes a staged value before it waits for it, and its program order is one valid
// schedule, so the buffers add no deadlock.

#include "ttl/transforms/Staging.h"

namespace tw::ttl {

#define GEN_PASS_DEF_INSERTINTERMEDIATEDFBS
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

/// Whether computing it again costs no more than reading it back would.
bool isCheap(Operation* op) {
  if (auto convert = dyn_cast<ConvertOp>(op))
    return isCheap(convert.getInput().getDefiningOp());
  if (auto apply = dyn_cast<ApplyOp>(op))
    return apply.getBlocks().empty();
  return isa<LoadOp, FillOp>(op) || rearranges(op);
}

Operation* loopOf(Operation* op) { return op->getParentOfType<LoopLikeOpInterface>(); }

/// Gives every reduction one tile of ones, made once at the top of the kernel. A row maximum passes
/// through SrcB in the scaler's format, so the tile is float32 if any reduction's data is.
void addScaler(func::FuncOp kernel) {
  const bool wide = llvm::any_of(collect<ReduceOp>(kernel), [](ReduceOp reduce) {
    return stagingFormat(reduce.getInput()) == DataFormat::Float32;
  });
  Value ones;
  for (ReduceOp reduce : collect<ReduceOp>(kernel)) {
    if (reduce.getScaler())
      continue;
    if (!ones) {
      auto builder = OpBuilder::atBlockBegin(&kernel.front());
      const auto type = builder.getType<BlockType>(
          ArrayRef<int64_t>{1, 1}, wide ? DataFormat::Float32 : DataFormat::BFloat16, TileShape());
      ones = FillOp::create(builder, named("scaler", reduce.getLoc()), type, APFloat(1.0));
    }
    reduce.getScalerMutable().assign(ones);
  }
}

/// A float32 buffer that feeds the FPU is always read through SrcA, which cuts it to TF32. Where
/// other arithmetic must see all its bits, the FPU gets a copy of its own. That is always so for a
/// carried value, which would lose bits in every iteration.
void copyForFpu(func::FuncOp kernel, bool fpuFloat32, bool copiesShared) {
  const auto forFpu = [&](OpOperand& use) {
    return fpuFloat32 ? readsFromL1(use.getOwner()) : isa<MatmulOp, ReduceOp>(use.getOwner());
  };
  const auto loads = llvm::filter_to_vector(collect<LoadOp>(kernel), [&](LoadOp load) {
    return load.getSlot().getType().getFormat() == DataFormat::Float32 &&
           computeConfigOf(kernel).fp32Dst;
  });
  DenseSet<Operation*> exact;
  for (LoadOp load : loads)
    if (BufferOp buffer = bufferOf(load.getSlot());
        (buffer.getCarried() || (copiesShared && !fpuFloat32)) &&
        !llvm::all_of(load->getUses(), forFpu))
      exact.insert(buffer);
  for (LoadOp load : loads) {
    if (!exact.contains(bufferOf(load.getSlot())) || llvm::none_of(load->getUses(), forFpu))
      continue;
    OpBuilder builder(load->getNextNode());
    const Value copy = ConvertOp::create(builder, load.getLoc(), load.getType(), load);
    load.getResult().replaceUsesWithIf(copy, forFpu);
  }
}

/// A running sum that is moved on its way round a loop is moved as the float32 that its buffer
/// holds. Otherwise it would be staged again, in its own narrower format.
void moveSumsAsFloat32(func::FuncOp kernel) {
  for (Operation* move : collectIf(kernel, rearranges)) {
    auto narrowed = move->getOperand(0).getDefiningOp<ConvertOp>();
    if (!move->hasAttr(attr::kSum) || !narrowed || narrowed.getRounds())
      continue;
    auto load = narrowed.getInput().getDefiningOp<LoadOp>();
    if (!load || load.getType().getFormat() != DataFormat::Float32 ||
        load.getType().getShape() != narrowed.getType().getShape())
      continue;
    Value moved = move->getResult(0);
    const auto type = cast<BlockType>(moved.getType());
    OpBuilder builder(move->getNextNode());
    move->setOperand(0, load);
    moved.setType(builder.getType<BlockType>(type.getShape(), DataFormat::Float32, type.getTile()));
    auto result = ConvertOp::create(builder, move->getLoc(), type, moved);
    result->setAttr(attr::kSum, builder.getUnitAttr());
    moved.replaceAllUsesExcept(result, result);
  }
  eraseUnusedValues(kernel);
}

void stageConversions(func::FuncOp kernel) {
  for (ConvertOp convert : collect<ConvertOp>(kernel)) {
    const BlockType type = convert.getType();
    const bool rounded = convert.getRounds() && isBlockFloat(type.getFormat());
    const auto packsAnyway = [&](Operation* user) {
      auto store = dyn_cast<StoreOp>(user);
      return store && store.getSlot().getType().getFormat() == type.getFormat();
    };
    if (!rounded && convert.getInput().getType().getShape() == type.getShape())
      continue;
    if (rounded && llvm::all_of(convert->getUsers(), packsAnyway))
      continue;
    OpBuilder builder(convert);
    const auto slot =
        builder.getType<SlotType>(type.getShape(), stagingFormat(convert), type.getTile());
    const BufferOp buffer = createHiddenBuffer(convert, convert.getLoc(), slot, 1, "staged");
    produce(builder, convert.getLoc(), convert.getInput(), buffer);
    convert.replaceAllUsesWith(consume(builder, convert.getLoc(), buffer, type));
    convert.erase();
  }
}

class Stager {
public:
  explicit Stager(func::FuncOp kernel) : positions(numberOps(kernel)) {
    kernel.walk<WalkOrder::PreOrder>([&](Operation* op) {
      if (isExpression(op))
        expressions.push_back(op);
    });
  }

  void run() {
    chooseByUsers();
    chooseByLifetime();
    for (Operation* op : expressions)
      if (staged.contains(op))
        stage(op->getResult(0));
  }

private:
  void chooseByUsers() {
    // The stores and staged values whose tile programs would hold each op. Two are enough to know.
    DenseMap<Operation*, llvm::SmallSetVector<Operation*, 2>> roots;
    for (Operation* op : llvm::reverse(expressions)) {
      llvm::SmallSetVector<Operation*, 2> own;
      for (Operation* user : op->getUsers()) {
        if (!isExpression(user) || staged.contains(user))
          own.insert(user);
        else
          own.insert_range(roots[user].getArrayRef().take_front(2));
      }
      const bool repeated = own.size() > 1 || loopOf(own.front()) != loopOf(op);
      if ((!isa<LoadOp>(op) && llvm::any_of(op->getUsers(), readsFromL1)) ||
          (isa<ReduceOp>(op) && llvm::any_of(op->getUsers(), isExpression)) ||
          (repeated && !isCheap(op)))
        staged.insert(op);
      roots[op] = std::move(own);
    }
  }

  void chooseByLifetime() {
    // For each value that is not staged: the position of the first pop of any block behind it.
    DenseMap<Operation*, unsigned> expiry;
    for (Operation* op : expressions) {
      unsigned end = UINT_MAX;
      if (auto load = dyn_cast<LoadOp>(op)) {
        for (Operation* user : load.getSlot().getUsers())
          if (isa<PopOp>(user) && positions[user] > positions[op])
            end = std::min(end, positions[user]);
      } else {
        for (const Value operand : op->getOperands())
          end = std::min(end, expiry.lookup_or(operand.getDefiningOp(), UINT_MAX));
      }
      if (llvm::any_of(op->getUsers(), [&](Operation* user) { return positions[user] > end; }))
        staged.insert(op);
      if (!staged.contains(op))
        expiry[op] = end;
    }
  }

  static void stage(Value value) {
    Operation* op = value.getDefiningOp();
    OpBuilder builder(op->getNextNode());
    const BufferOp buffer = createBufferFor(op, value, 1, "staged");
    const StoreOp store = produce(builder, op->getLoc(), value, buffer);
    value.replaceAllUsesExcept(consume(builder, op->getLoc(), buffer, value.getType()), store);
  }

  DenseMap<Operation*, unsigned> positions;
  SmallVector<Operation*> expressions;
  DenseSet<Operation*> staged;
};

struct InsertIntermediateDfbs : impl::InsertIntermediateDfbsBase<InsertIntermediateDfbs> {
  using InsertIntermediateDfbsBase::InsertIntermediateDfbsBase;

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      eraseUnusedValues(kernel);
      const WalkResult carried = kernel.walk([](scf::YieldOp yield) {
        if (llvm::none_of(yield.getOperands(), isBlock))
          return WalkResult::advance();
        return WalkResult(yield.emitError("run ttl-materialize-loop-state first"));
      });
      if (carried.wasInterrupted())
        return signalPassFailure();
      stageConversions(kernel);
      addScaler(kernel);
      moveSumsAsFloat32(kernel);
      Stager(kernel).run();
      moveSumsAsFloat32(kernel);
      copyForFpu(kernel, fpuFloat32, copiesShared);
      Stager(kernel).run();
    });
  }
};

} // namespace
} // namespace tw::ttl
