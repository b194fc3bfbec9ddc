#include "ttl/lowering/LowerDataMovement.h"

#include "support/Text.h"

namespace tw::ttl {

using namespace mlir;
namespace k = ttkernel;

namespace {

std::string elementBits(Value slot) {
  return concat(8 * info(cast<SlotType>(slot.getType()).getFormat()).elementBytes);
}

} // namespace

Value DataMovementLowering::helper(StringRef callee, ValueRange arguments, Type result,
                                   const std::string& waitsFor) {
  return k::HelperOp::create(b, result, callee, arguments, waitsFor).getResult();
}

void DataMovementLowering::locate(Value slot, int64_t behind) {
  const Value cb = b.bufferOfSlot(slot);
  const Location name =
      nameOf(slot.getLoc()).empty() ? named("block", slot.getLoc()) : slot.getLoc();
  const auto pointer = [&](Location at) -> Value {
    if (slot.getDefiningOp<ReserveOp>())
      return k::WritePointerOp::create(b, at, b.getI32Type(), cb);
    return k::ReadPointerOp::create(b, at, b.getI32Type(), cb);
  };
  if (behind == 0) {
    addresses[slot] = pointer(name);
    return;
  }
  BufferOp buffer = bufferOf(slot);
  Value start;
  if (const std::optional<uint64_t> place = buffer.getOverlay()) {
    start = helper("overlay_address", b.number(static_cast<int64_t>(*place)), b.getI32Type());
  } else { // Before the kernel has moved it, its pointer is at the start of the ring.
    const OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(cb);
    start = pointer(named("ring_start", name));
  }
  const Value offset = b.add(arith::SubIOp::create(b, pointer(named("oldest", name)), start),
                             behind * buffer.getBlockBytes());
  addresses[slot] = arith::AddIOp::create(
      b, name, start,
      b.remainder(offset, buffer.getBlockBytes() * static_cast<int64_t>(buffer.getBlocks())));
}

/// The chip would read or overwrite whatever lies there.
void DataMovementLowering::checkBounds(TensorOp tensor, ValueRange starts,
                                       ArrayRef<int64_t> extents) {
  const ArrayRef<int64_t> shape = tensor.getType().getShape();
  for (auto [d, start, extent] : llvm::enumerate(starts, extents)) {
    const int64_t last = shape[d] - extent;
    if (APInt known; matchPattern(start, m_ConstantInt(&known)) && known.sge(0) && known.sle(last))
      continue;
    if (!checked.insert({b.getInsertionBlock(), start, last}).second)
      continue;
    const char* unit = d + 2 < shape.size() || tensor.getRowMajor() ? "element" : "tile";
    AssertOp::create(b, start, 0, last,
                     concat("the slice of '", tensor.getSymName().str(),
                            "' is out of range: it takes ", counted(extent, unit),
                            " from index {} of dimension ", d, ", which has ",
                            counted(shape[d], unit)));
  }
}

void DataMovementLowering::lowerCopy(CopyOp copy) {
  auto tensor = SymbolTable::lookupNearestSymbolFrom<TensorOp>(copy, copy.getTensorAttr());
  checkBounds(tensor, copy.getStarts(), copy.getExtents());
  const ArrayRef<int64_t> shape = tensor.getType().getShape();
  const bool rows = tensor.getRowMajor(); // A page is then a row, of which a part is moved.
  const ArrayRef<int64_t> extents = copy.getExtents().drop_back(rows);
  b.loops({"plane", "i", "j"}, extents, [&](ArrayRef<Value> offsets) {
    Value page = b.number(0);
    Value position = b.number(0);
    for (auto [d, offset] : llvm::enumerate(offsets)) {
      page = b.add(b.times(page, shape[d]), b.add(copy.getStarts()[d], offset));
      position = b.add(b.times(position, extents[d]), offset);
    }
    const Value accessor = b.accessor(copy.getTensorAttr());
    Value within = b.times(position, bufferOf(copy.getSlot()).getPageBytes());
    if (const std::optional<ArrayRef<int64_t>> pitches = copy.getPitches()) {
      within = copy.getIndices().back();
      for (auto [offset, pitch] : llvm::zip(offsets, *pitches))
        within = b.add(within, b.times(offset, pitch));
    }
    const Value address = b.add(addresses.at(copy.getSlot()), within);
    const int64_t size = info(tensor.getType().getFormat()).elementBytes;
    if (rows)
      helper(copy.getWrites() ? "write_row" : "read_row",
             {accessor, page, b.times(copy.getStarts().back(), size), address,
              b.number(copy.getExtents().back() * size)});
    else if (copy.getWrites())
      k::WritePageOp::create(b, page, accessor, address);
    else
      k::ReadPageOp::create(b, page, accessor, address);
  });
}

void DataMovementLowering::barrier(Operation* at, bool writes) {
  for (Operation* op = at->getPrevNode(); op && op->getNumRegions() == 0 && !isa<CopyOp>(op);
       op = op->getPrevNode())
    if (writes ? isa<k::WriteBarrierOp>(op) : isa<k::ReadBarrierOp>(op))
      return;
  if (writes)
    k::WriteBarrierOp::create(b);
  else
    k::ReadBarrierOp::create(b);
}

void DataMovementLowering::lowerAwait(AwaitOp await) {
  if (auto copy = await.getTransfer().getDefiningOp<CopyOp>())
    barrier(await, copy.getWrites());
  else
    awaitReceive(await.getTransfer().getDefiningOp());
}

void DataMovementLowering::lowerSemaphore(SemaphoreOp op) {
  SmallVector<Value> arguments = {b.number(static_cast<int64_t>(op.getId()))};
  llvm::append_range(arguments, op.getInputs());
  const std::string waitsFor = concat("waits for the semaphore '", op.getLabel().str(), "' to ",
                                      op.getAction() == "wait_eq" ? "equal" : "reach", " {}");
  helper("semaphore_" + op.getAction().str(), arguments, {},
         op.getAction().starts_with("wait") ? waitsFor : "");
}

void DataMovementLowering::lower(Operation* source) {
  if (isa<SendOp, ReceiveOp, ReceiveSliceOp, SemaphoreOp>(source))
    lastSignal = b.getLoc();
  TypeSwitch<Operation*>(source)
      .Case([&](CopyOp op) { lowerCopy(op); })
      .Case([&](AwaitOp op) { lowerAwait(op); })
      .Case([&](AwaitAllOp op) { barrier(op, op.getWrites()); })
      .Case([&](SemaphoreOp op) { lowerSemaphore(op); })
      .Case([&](LocalCopyOp op) {
        helper("copy_local", {addresses.at(op.getSource()), addresses.at(op.getSlot()),
                              b.number(static_cast<int64_t>(op.getBytes()))});
      })
      .Case([&](ReadElementOp op) {
        const Value address = b.add(addresses.at(op.getSlot()), op.getOffset());
        b.setLoc(op.getLoc());
        op.replaceAllUsesWith(helper("load" + elementBits(op.getSlot()), address, b.getI32Type()));
      })
      .Case([&](WriteElementOp op) {
        helper("store" + elementBits(op.getSlot()),
               {b.add(addresses.at(op.getSlot()), op.getOffset()), op.getValue()});
      })
      .Default([&](Operation* op) { lowerPipeOp(op); });
}

void DataMovementLowering::finish(func::FuncOp kernel) {
  if (!lastSignal)
    return;
  b.setInsertionPoint(kernel.front().getTerminator());
  b.setLoc(*lastSignal);
  if (usesLinks)
    helper("close_links", {});
  helper("finish_signals", {});
  b.setInsertionPointToStart(&kernel.front());
  for (const auto& [tag, receive] : tagged)
    helper("pipe_expect_nothing", semaphoreOf(receive));
}

} // namespace tw::ttl
