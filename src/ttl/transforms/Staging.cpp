#include "ttl/transforms/Staging.h"

#include "support/Text.h"

#include <llvm/ADT/StringSet.h>

namespace tw::ttl {

using namespace mlir;

namespace {

bool isSum(Value value) {
  if (isInteger(cast<BlockType>(value.getType()).getFormat()))
    return false;
  llvm::SetVector<Value> values;
  values.insert(value);
  for (size_t next = 0; next < values.size(); ++next) {
    if (Operation* op = values[next].getDefiningOp(); op && op->hasAttr(attr::kSum))
      return true;
    if (auto carried = dyn_cast<BlockArgument>(values[next]))
      values.insert(cast<scf::ForOp>(carried.getOwner()->getParentOp()).getTiedLoopResult(carried));
    else
      values.insert_range(yieldedFor(values[next]));
  }
  return false;
}

} // namespace

SmallVector<Value> yieldedFor(Value result) {
  SmallVector<Value> values;
  if (Operation* op = result.getDefiningOp())
    for (Region& region : op->getRegions())
      values.push_back(
          region.front().getTerminator()->getOperand(cast<OpResult>(result).getResultNumber()));
  return values;
}

DataFormat dstFormat(Operation* within) {
  return computeConfigOf(within).fp32Dst ? DataFormat::Float32 : DataFormat::BFloat16;
}

DataFormat stagingFormat(Value value) {
  const DataFormat own = cast<BlockType>(value.getType()).getFormat();
  auto kernel = value.getParentRegion()->getParentOfType<func::FuncOp>();
  const bool widens = !kernel->hasAttr(attr::kNarrowSums) && isSum(value);
  return own == DataFormat::Float32 || widens ? dstFormat(kernel) : own;
}

BufferOp createBufferFor(Operation* within, Value value, int64_t blocks, StringRef fallbackName) {
  const auto block = cast<BlockType>(value.getType());
  const auto type =
      SlotType::get(within->getContext(), block.getShape(), stagingFormat(value), block.getTile());
  const BufferOp buffer = createHiddenBuffer(within, value.getLoc(), type, blocks, fallbackName);
  if (isSum(value) && type.getFormat() != dstFormat(within))
    buffer->setAttr(attr::kRoundsSum, UnitAttr::get(within->getContext()));
  return buffer;
}

BufferOp createHiddenBuffer(Operation* within, Location location, SlotType type, int64_t blocks,
                            StringRef fallbackName) {
  auto module = within->getParentOfType<ModuleOp>();
  const std::string stem = (nameOf(location).empty() ? fallbackName : nameOf(location)).str();
  llvm::StringSet<> taken;
  for (auto symbol : module.getOps<SymbolOpInterface>())
    taken.insert(symbol.getName());
  std::string name = stem + "_dfb";
  for (int suffix = 2; taken.contains(name); ++suffix)
    name = concat(stem, suffix, "_dfb");

  OpBuilder builder(*module.getOps<func::FuncOp>().begin());
  return BufferOp::create(builder, unnamed(location), name, blocks, type, /*hidden=*/true,
                          /*carried=*/false, /*direct=*/false, /*shares=*/nullptr,
                          /*index=*/nullptr, /*row_bytes=*/nullptr, /*backing=*/nullptr,
                          /*overlay=*/nullptr);
}

Value reserve(OpBuilder& builder, Location location, BufferOp buffer) {
  return ReserveOp::create(builder, location, buffer.getType(), buffer.getSymName());
}

StoreOp produce(OpBuilder& builder, Location location, Value value, BufferOp buffer) {
  const Value slot = reserve(builder, location, buffer);
  auto store = StoreOp::create(builder, location, value, slot);
  PushOp::create(builder, location, slot);
  return store;
}

Value consume(OpBuilder& builder, Location location, BufferOp buffer, Type type) {
  const SlotType slotType = buffer.getType();
  const Value slot = WaitOp::create(builder, location, slotType, buffer.getSymName());
  Value value = LoadOp::create(
      builder, location,
      builder.getType<BlockType>(slotType.getShape(), slotType.getFormat(), slotType.getTile()),
      slot);
  // A value that was staged in a narrower format than its own is as good as a load of that one.
  if (value.getType() == type || cast<BlockType>(type).getFormat() == DataFormat::Float32) {
    value.setType(type);
    return value;
  }
  return ConvertOp::create(builder, location, type, value);
}

void dropBlocks(Operation* op) {
  const auto scalars = [](ValueRange values) {
    return llvm::filter_to_vector(values, [](Value value) { return !isBlock(value); });
  };
  const SmallVector<Value> kept = scalars(op->getResults());
  if (kept.size() == op->getNumResults())
    return;
  OperationState state(op->getLoc(), op->getName(), scalars(op->getOperands()),
                       ValueRange(kept).getTypes(), op->getAttrs());
  for (Region& region : op->getRegions()) {
    Block& block = region.front();
    block.getTerminator()->setOperands(scalars(block.getTerminator()->getOperands()));
    block.eraseArguments(isBlock);
    state.addRegion()->takeBody(region);
  }
  Operation* rebuilt = OpBuilder(op).create(state);
  for (auto [from, to] : llvm::zip(kept, rebuilt->getResults()))
    Value(from).replaceAllUsesWith(to);
  op->erase();
}

} // namespace tw::ttl
