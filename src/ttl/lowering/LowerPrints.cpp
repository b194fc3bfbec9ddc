#include "ttl/lowering/LowerPrints.h"

#include "support/Text.h"

namespace tw::ttl {
namespace {

using namespace mlir;

bool computes(Operation* op) {
  return roleOf(op->getParentOfType<func::FuncOp>()) == KernelRole::Compute;
}

void helper(KernelBuilder& b, StringRef callee, ValueRange arguments) {
  ttkernel::HelperOp::create(b, Type(), callee, arguments, "");
}

Value thread(KernelBuilder& b, Thread which) {
  return b.literal(concat("ttlang::", stringifyEnum(which).str(), "_thread"));
}

Value format(KernelBuilder& b, DataFormat which) {
  return b.literal(concat("DataFormat::", info(which).metaliumName));
}

void lowerBuffer(KernelBuilder& b, PrintBufferOp print) {
  const Value cb = b.buffer(print.getBufferAttr());
  if (!computes(print))
    return helper(b, "print_buffer", cb);
  const bool fills =
      llvm::any_of(collect<ReserveOp>(print->getParentOfType<func::FuncOp>()),
                   [&](ReserveOp reserve) { return reserve.getBuffer() == print.getBuffer(); });
  helper(b, "print_buffer_on",
         {cb, thread(b, fills ? Thread::Pack : Thread::Unpack),
          thread(b, print.getThread().value_or(Thread::Pack))});
}

void lowerBlock(KernelBuilder& b, PrintBlockOp print, function_ref<Value(Value)> addressOf) {
  const Value slot = print.getSlot();
  BufferOp buffer = bufferOf(slot);
  const bool reserved = slot.getDefiningOp<ReserveOp>() != nullptr;
  const auto tiles = static_cast<uint64_t>(buffer.getType().getTiles());
  const Value count =
      b.number(static_cast<int64_t>(std::min(tiles, print.getPages().value_or(tiles))));
  const auto [height, width] = buffer.getType().getTile();
  // The helpers take a full tile for granted.
  const auto ofTiles = [&](SmallVector<Value> arguments, ArrayRef<int64_t> ifSmall) {
    for (const int64_t number : buffer.getType().getTile().isFull() ? ArrayRef<int64_t>() : ifSmall)
      arguments.push_back(b.number(number));
    return arguments;
  };
  if (computes(print))
    helper(
        b, "print_tiles_on",
        ofTiles({b.bufferOfSlot(slot), count, thread(b, reserved ? Thread::Pack : Thread::Unpack),
                 thread(b, print.getThread().value_or(Thread::Pack))},
                {height, width}));
  else if (print.getPages() || buffer.getRowBytes())
    helper(b, "print_pages",
           ofTiles({addressOf(slot), count, b.number(buffer.getPageBytes()),
                    format(b, buffer.getType().getFormat())},
                   {buffer.getPageBytes() - buffer.getType().getTileBytes()}));
  else
    helper(b, "print_tiles_at",
           ofTiles({b.bufferOfSlot(slot), addressOf(slot), count, b.number(buffer.getPageBytes()),
                    b.literal(reserved ? "TSLICE_WR_PTR" : "TSLICE_RD_PTR")},
                   {height, width}));
}

void lowerTensor(KernelBuilder& b, PrintTensorOp print) {
  auto tensor = SymbolTable::lookupNearestSymbolFrom<TensorOp>(print, print.getTensorAttr());
  const BlockType type = tensor.getType();
  const FormatInfo& element = info(type.getFormat());
  const bool rows = tensor.getRowMajor();
  const int64_t pages = llvm::product_of(type.getShape().drop_back(rows));
  helper(b, "print_tensor",
         {b.accessor(print.getTensorAttr()),
          b.number(std::min(pages, static_cast<int64_t>(print.getPages()))),
          b.number(rows ? type.getShape().back() * element.elementBytes : type.getTileBytes()),
          format(b, element.format),
          b.number(static_cast<int64_t>(print.getWindow().value_or(0)))});
}

std::string producerName(Operation* op) {
  return TypeSwitch<Operation*, std::string>(op)
      .Case([](TileApplyOp apply) { return "ttl.tile_" + apply.getFunction().str(); })
      .Case([](TileFpuOp fpu) { return "ttl.tile_" + stringifyEnum(fpu.getKind()).str(); })
      .Case([](TileLoadOp load) {
        return load.getPart() == Part::Whole ? "ttl.copy_tile" : "ttl.tile_bcast";
      })
      .Default(op->getName().getStringRef().str());
}

/// By `dst`: the op's own tile, and those that it or a later op of the section will still use.
std::map<int64_t, Operation*> liveAfter(Operation* op, bool all) {
  const auto later = [&](Operation* user) {
    return op->isBeforeInBlock(user) || (user == op && op->getNumResults() == 0);
  };
  std::map<int64_t, Operation*> live;
  for (Operation& earlier : llvm::make_range(op->getBlock()->begin(), ++op->getIterator()))
    if (const auto dst = earlier.getAttrOfType<IntegerAttr>("dst");
        dst && (&earlier == op || (all && llvm::any_of(earlier.getUsers(), later))))
      live[dst.getInt()] = &earlier;
  return live;
}

} // namespace

LogicalResult lowerPrint(KernelBuilder& b, Operation* print, function_ref<Value(Value)> addressOf) {
  if (auto buffer = dyn_cast<PrintBufferOp>(print))
    lowerBuffer(b, buffer);
  else if (auto block = dyn_cast<PrintBlockOp>(print))
    lowerBlock(b, block, addressOf);
  else if (auto tensor = dyn_cast<PrintTensorOp>(print); tensor && tensor.getWindow())
    lowerTensor(b, tensor);
  else
    return print->emitError("run ttl-place-prints first");
  return success();
}

void lowerDstPrints(KernelBuilder& b, Operation* op, int64_t tiles) {
  const auto prints = op->getAttrOfType<ArrayAttr>(attr::kDstPrints);
  if (!prints)
    return;
  for (const ArrayAttr print : prints.getAsRange<ArrayAttr>()) {
    if (const auto heading = cast<StringAttr>(print[0]); !heading.empty())
      PrintOp::create(b, heading, ValueRange(), false, nullptr);
    for (const auto& [dst, producer] : liveAfter(op, cast<BoolAttr>(print[1]).getValue()))
      helper(b, "print_dst",
             {b.number(dst * tiles), b.number(tiles), b.literal(producerName(producer), true)});
  }
}

} // namespace tw::ttl
