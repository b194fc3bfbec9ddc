// ConvertTTLToCompute: turns each store, with the whole expression behind it, into one tile
// program.
//
//   %p = ttl.matmul %a, %b                 ttl.compute [2, 2] {
//   %s = ttl.apply "add"(%p, %c)     =>      %0 = ttl.tile_load whole of %c_slot
//   ttl.store %s, %out                       %1 = ttl.tile_matmul %a_slot, %b_slot onto %0
//                                            ttl.tile_store %1, %out
//                                          }
//
// Of two operands, the one that needs more of DST is computed first (Sethi and Ullman's order).
// Staging has made sure that every block read here is still held at the store.

#include "ttl/ir/Scalars.h"
#include "ttl/transforms/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_CONVERTTTLTOCOMPUTE
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

/// The operands that are computed in the same tile program.
ValueRange fusedOperands(Value value) {
  Operation* op = value.getDefiningOp();
  if (auto apply = dyn_cast_if_present<ApplyOp>(op))
    return apply.getBlocks();
  return isa_and_present<ConvertOp>(op) ? ValueRange(op->getOperands()) : ValueRange();
}

/// The values behind `root`, each after its operands, visited in the order that `operandsOf` gives.
/// Not recursive: an unrolled loop makes very deep expressions.
SmallVector<Value> postOrder(Value root, function_ref<SmallVector<Value>(Value)> operandsOf) {
  SmallVector<Value> order;
  DenseSet<Value> seen;
  SmallVector<std::pair<Value, bool>> stack = {{root, false}};
  while (!stack.empty()) {
    const auto [value, expanded] = stack.pop_back_val();
    if (expanded) {
      order.push_back(value);
    } else if (seen.insert(value).second) {
      stack.emplace_back(value, true);
      const SmallVector<Value> operands = operandsOf(value);
      for (const Value operand : llvm::reverse(operands))
        stack.emplace_back(operand, false);
    }
  }
  return order;
}

SmallVector<Value> evaluationOrder(Value root) {
  DenseMap<Value, unsigned> need;
  const auto byNeed = [&](Value value) {
    SmallVector<Value> operands = fusedOperands(value);
    std::ranges::sort(operands, [&](Value a, Value b) { return need.lookup(a) > need.lookup(b); });
    return operands;
  };
  for (const Value value : postOrder(root, byNeed)) {
    unsigned slots = 1;
    for (auto [held, operand] : llvm::enumerate(byNeed(value)))
      slots = std::max<unsigned>(slots, held + need.lookup(operand));
    need[value] = slots;
  }
  return postOrder(root, byNeed);
}

/// Null unless the value is a load.
Value slotBehind(Value value) {
  auto load = value ? value.getDefiningOp<LoadOp>() : nullptr;
  return load ? load.getSlot() : Value();
}

bool canFuse(Operation* op) {
  if (!op || !isExpression(op))
    return false;
  if (auto reduce = dyn_cast<ReduceOp>(op); reduce && !reduce.getScaler())
    return false;
  return !readsFromL1(op) || llvm::all_of(op->getOperands(), slotBehind);
}

Value createTileOp(OpBuilder& builder, Operation* source, const DenseMap<Value, Value>& tiles) {
  const Location at = source->getLoc();
  const Type tile = builder.getType<TileType>();
  const IntegerAttr noSlot;
  return TypeSwitch<Operation*, Value>(source)
      .Case([&](LoadOp op) {
        return TileLoadOp::create(builder, at, tile, op.getSlot(), Part::Whole, noSlot);
      })
      .Case([&](FillOp op) {
        return TileFillOp::create(builder, at, tile, op.getValueAttr(), noSlot);
      })
      .Case([&](ConvertOp op) -> Value {
        const Value input = tiles.at(op.getInput());
        if (!op.getRounds() || op.getType().getFormat() != DataFormat::BFloat16 ||
            !computeConfigOf(op).fp32Dst)
          return input;
        return TileApplyOp::create(builder, at, tile, "round_to_bfloat16", input,
                                   ArrayRef<double>(), noSlot);
      })
      .Case([&](ExtractOp op) {
        return TileExtractOp::create(builder, at, tile, slotBehind(op.getInput()), op.getFirst(),
                                     noSlot);
      })
      .Case([&](ApplyOp op) {
        const auto inputs =
            llvm::map_to_vector(op.getBlocks(), [&](Value input) { return tiles.at(input); });
        auto apply = TileApplyOp::create(builder, at, tile, op.getFunction(), inputs,
                                         op.getScalar(), op.getParameters(), noSlot);
        for (const StringRef flag : {attr::kUnsigned, attr::kFromInteger})
          if (op->hasAttr(flag))
            apply->setAttr(flag, builder.getUnitAttr());
        if (op.getType().getFormat() == DataFormat::Float32 && symbolizeFpuKind(op.getFunction()))
          apply->setAttr(attr::kFloat32, builder.getUnitAttr());
        return apply;
      })
      .Case([&](BroadcastOp op) {
        return TileLoadOp::create(builder, at, tile, slotBehind(op.getInput()), op.getPart(),
                                  noSlot);
      })
      .Case([&](TransposeOp op) {
        return TileTransposeOp::create(builder, at, tile, slotBehind(op.getInput()), noSlot);
      })
      .Case([&](MatmulOp op) {
        return TileMatmulOp::create(builder, at, tile, slotBehind(op.getLhs()),
                                    slotBehind(op.getRhs()), Value(), op.getTransposeRhs(), noSlot);
      })
      .Case([&](ReduceOp op) {
        return TileReduceOp::create(builder, at, tile, slotBehind(op.getInput()),
                                    slotBehind(op.getScaler()), op.getPart(), op.getMaximum(),
                                    noSlot);
      });
}

/// A matmul adds to its slot anyway, so `x + a @ b` needs no addition of its own.
void foldAdditionsIntoProducts(ComputeOp compute) {
  for (TileApplyOp add : collect<TileApplyOp>(compute)) {
    if (add.getFunction() != "add")
      continue;
    for (const unsigned side : {1U, 0U}) {
      auto product = add.getInputs()[side].getDefiningOp<TileMatmulOp>();
      if (!product || product.getAddend() || !product->hasOneUse())
        continue;
      const Value other = add.getInputs()[1 - side];
      if (auto fill = other.getDefiningOp<TileFillOp>(); !fill || !fill.getValue().isZero())
        product.getAddendMutable().assign(other);
      product->moveBefore(add);
      product->setLoc(
          tagged(product.getLoc(), TagKind::DstPrint, tagsOf(add.getLoc(), TagKind::DstPrint)));
      add.replaceAllUsesWith(product.getResult());
      add.erase();
      break;
    }
  }
}

/// A load has the place of its wait, but the work of copying it belongs to what needs it first.
void locateLoads(ComputeOp compute) {
  for (Operation& op : llvm::reverse(compute.getSections()[0].front()))
    for (const Value operand : op.getOperands())
      if (auto load = operand.getDefiningOp<TileLoadOp>(); load && load.getPart() == Part::Whole)
        load->setLoc(unnamed(op.getLoc()));
}

LogicalResult fuse(StoreOp store) {
  const SmallVector<Value> order = evaluationOrder(store.getValue());
  if (!llvm::all_of(order, [](Value value) { return canFuse(value.getDefiningOp()); }))
    return store.emitError("run ttl-insert-intermediate-dfbs first");

  OpBuilder builder(store);
  auto compute = ComputeOp::create(builder, store.getLoc(), store.getValue().getType().getShape(),
                                   nullptr, nullptr, nullptr, 1);
  builder.createBlock(&compute.getSections()[0]);
  DenseMap<Value, Value> tiles;
  for (const Value value : order) {
    const Value tile = createTileOp(builder, value.getDefiningOp(), tiles);
    if (isInteger(cast<BlockType>(value.getType()).getFormat()))
      tile.getDefiningOp()->setAttr(attr::kIntegers, builder.getUnitAttr());
    if (const Attribute words = value.getDefiningOp()->getAttr(attr::kRuntimeArgs))
      tile.getDefiningOp()->setAttr(attr::kRuntimeArgs, words);
    tiles[value] = tile;
  }
  TileStoreOp::create(builder, store.getLoc(), tiles[store.getValue()], store.getSlot(),
                      store.getAccumulate());
  store.erase();
  locateLoads(compute);
  foldAdditionsIntoProducts(compute);
  return success();
}

struct ConvertTTLToCompute : impl::ConvertTTLToComputeBase<ConvertTTLToCompute> {
  void runOnOperation() override {
    for (const StoreOp store : collect<StoreOp>(getOperation()))
      if (failed(fuse(store)))
        return signalPassFailure();
    eraseUnusedValues(getOperation());
  }
};

} // namespace
} // namespace tw::ttl
