// Lowers sends and receives to the helpers of device/ttl: those of pipes.h within a chip, and their
// namesakes in mesh_pipes.h between chips.
//
//   ttl.send %s to %p {targets = ...}   =>   %target = pipe_take(%p)
//                                            if %target == 0: pipe_give(%p, %s)
//                                            if %target == 1: write each page; pipe_signal(%p)

#include "ttl/lowering/LowerDataMovement.h"

#include "support/Text.h"

namespace tw::ttl {

using namespace mlir;

namespace {

bool crossesChips(Operation* end) { return end->hasAttr("net"); }

std::string helperFor(Operation* end, const char* step) {
  return concat(crossesChips(end) ? "mesh_" : "pipe_", step);
}

std::string quotedBuffer(Value slot) {
  return concat('\'', bufferOf(slot).getSymName().str(), '\'');
}

int64_t bytesOf(SendOp send) {
  return static_cast<int64_t>(send.getBytes().value_or(bufferOf(send.getSlot()).getBlockBytes()));
}

Value rowMajor(KernelBuilder& b, ValueRange indices, ArrayRef<int64_t> shape) {
  Value position = b.number(0);
  for (const auto [index, extent] : llvm::zip(indices, shape))
    position = b.add(b.times(position, extent), index);
  return position;
}

} // namespace

Value DataMovementLowering::semaphoreOf(Operation* receive) {
  const auto semaphore = receive->getAttrOfType<IntegerAttr>("semaphore");
  return b.number(semaphore ? semaphore.getInt() : 0);
}

void DataMovementLowering::awaitReceive(Operation* receive) {
  auto slice = dyn_cast<ReceiveSliceOp>(receive);
  SmallVector<Value> arguments = {semaphoreOf(receive)};
  if (const Value count = arrivalCounts.lookup(receive))
    arguments = {b.add(arguments[0], slice.getPipe()), count};
  helper("pipe_wait", arguments, {},
         concat("waits for a send ", crossesChips(receive) ? "from another chip " : "", "into ",
                slice ? concat("a slice of '", slice.getTensor().str(), '\'')
                      : quotedBuffer(receive->getOperand(0))));
}

void DataMovementLowering::awaitPosted(AwaitPostedOp await) {
  // A kernel that is traced for each node has the tag in several of its branches.
  for (Operation* scope = await->getParentOp(); !isa<ModuleOp>(scope);
       scope = scope->getParentOp()) {
    for (Operation* receive : collectAny<ReceiveOp, ReceiveSliceOp>(scope)) {
      if (receive->getAttr("tag") == await.getTagAttr()) {
        tagged.try_emplace(await.getTagAttr(), receive);
        return awaitReceive(receive);
      }
    }
  }
}

void DataMovementLowering::lowerReceiveSlice(ReceiveSliceOp receive) {
  if (receive->hasAttr(attr::kPosted)) {
    Value count =
        helper("pipe_expect", b.add(semaphoreOf(receive), receive.getPipe()), b.getI32Type());
    count.setLoc(named("arrivals", b.getLoc()));
    arrivalCounts[receive] = count;
    return;
  }
  auto tensor = SymbolTable::lookupNearestSymbolFrom<TensorOp>(receive, receive.getTensorAttr());
  checkBounds(tensor, receive.getStarts(), receive.getExtents());
  helper(helperFor(receive, receive->hasAttr(attr::kAhead) ? "post_ahead" : "post_slice"),
         {receive.getPipe(), b.number(static_cast<int64_t>(receive.getTarget().value_or(0))),
          rowMajor(b, receive.getStarts(), tensor.getType().getShape()), semaphoreOf(receive)});
}

Value DataMovementLowering::addressSentBy(SendOp send) {
  const Value block = addresses.at(send.getSlot());
  return send.getOffset() ? b.add(block, send.getOffset()) : block;
}

void DataMovementLowering::sendToTarget(SendOp send, const Target& target) {
  const Value source = addressSentBy(send);
  if (!target.tensor) {
    helper(helperFor(send, "give"), {send.getPipe(), source, b.number(bytesOf(send))});
    return;
  }
  const BlockType whole =
      SymbolTable::lookupNearestSymbolFrom<TensorOp>(send, target.tensor).getType();
  // A tensor pads its pages less than a buffer may, but always enough for the NoC.
  const int64_t stride = bufferOf(send.getSlot()).getPageBytes();
  const int64_t pageBytes = llvm::alignTo(whole.getTileBytes(), 16);
  Value first = helper("offered_page", {}, b.getI32Type());
  first.setLoc(named("first_page", b.getLoc()));
  b.loops({"plane", "i", "j"}, target.extents, [&](ArrayRef<Value> offsets) {
    const Value page = b.add(first, rowMajor(b, offsets, whole.getShape()));
    const Value address = b.add(source, b.times(rowMajor(b, offsets, target.extents), stride));
    const Value accessor = b.accessor(target.tensor);
    if (crossesChips(send))
      helper("mesh_write_page", {send.getPipe(), accessor, page, address, b.number(pageBytes)});
    else
      ttkernel::WritePageOp::create(b, page, accessor, address);
  });
  helper(helperFor(send, "signal"), send.getPipe());
}

void DataMovementLowering::lowerSend(SendOp send) {
  const std::string waitsFor =
      concat("waits to send a block of ", quotedBuffer(send.getSlot()),
             crossesChips(send) ? " to another chip, until its destination there"
                                : " until every destination",
             " has posted a receive");
  const ArrayAttr targets = send.getTargetsAttr();
  if (!targets) {
    SmallVector<Value> arguments = {send.getPipe(), addressSentBy(send), b.number(bytesOf(send))};
    if (send.getInPlace())
      arguments.push_back(b.number(1));
    helper(helperFor(send, "send"), arguments, {}, waitsFor);
    return;
  }
  if (targets.size() == 1) {
    helper(helperFor(send, "take"), send.getPipe(), {}, waitsFor);
    sendToTarget(send, Target::from(targets[0]));
    return;
  }
  Value offered = helper(helperFor(send, "take"), send.getPipe(), b.getI32Type(), waitsFor);
  offered.setLoc(named("target", b.getLoc()));
  for (const Attribute stored : targets) {
    const Target target = Target::from(stored);
    auto branch = scf::IfOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, offered, b.number(target.number)));
    const OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    sendToTarget(send, target);
  }
}

void DataMovementLowering::lowerPipeOp(Operation* source) {
  usesLinks |= crossesChips(source);
  TypeSwitch<Operation*>(source)
      .Case([&](SendOp op) { lowerSend(op); })
      .Case([&](ReceiveOp op) {
        helper(helperFor(op, "post"), {op.getPipe(), addresses.at(op.getSlot()), semaphoreOf(op)});
      })
      .Case([&](ReceiveSliceOp op) { lowerReceiveSlice(op); })
      .Case([&](AwaitPostedOp op) { awaitPosted(op); })
      .Case([&](ReadyOp op) {
        op.replaceAllUsesWith(helper("pipe_ready", semaphoreOf(op.getTransfer().getDefiningOp()),
                                     b.getI1Type(), "waits for any of several receives"));
      })
      .Case([&](DeviceOp op) {
        // At the top, where it does not keep an idle loop or branch alive.
        b.setInsertionPointToStart(&op->getParentOfType<func::FuncOp>().front());
        b.setLoc(op.getLoc());
        device = device ? device : helper("device_index", {}, b.getI32Type());
        op.replaceAllUsesWith(device);
      });
}

} // namespace tw::ttl
