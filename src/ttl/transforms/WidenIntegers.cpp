// WidenIntegers: makes integers of 8 and 16 bits wrap, although a 32-bit DST computes with 32.
//
//   %s = ttl.apply "add_int"(%a, %b)          %s = ttl.apply "add_int"(%a, %b)
//   %l = ttl.apply "lt_int"(%s, %c)     =>    %w = ttl.apply "bitwise_and_scalar"(%s, 65535)
//                                             %l = ttl.apply "lt_int"(%w, %c)
//
// The low bits of a sum or a product depend only on the low bits of its operands. So a value may
// keep an *excess* above its width until something looks at all its bits. A store to its own type
// drops the excess anyway; see FitDstWidth.cpp.
//
// The chip broadcasts narrow integers in rows of 16 bits, so they are staged as uint32 first.

#include "ttl/transforms/WidenIntegers.h"

namespace tw::ttl {

#define GEN_PASS_DEF_WIDENINTEGERS
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

constexpr uint32_t kWordBytes = 4;

DataFormat formatOf(Value block) { return cast<BlockType>(block.getType()).getFormat(); }
uint32_t bytesOf(Value block) { return info(formatOf(block)).elementBytes; }

bool isNarrow(Value value) {
  return isBlock(value) && isInteger(formatOf(value)) && bytesOf(value) < kWordBytes;
}

bool ignoresExcess(StringRef function) {
  return function.starts_with("bitwise_") ||
         llvm::is_contained<ArrayRef<StringRef>>({"add_int", "sub_int", "mul_int", "neg_int",
                                                  "add_scalar_int", "sub_scalar_int",
                                                  "rsub_scalar_int", "shift_left_scalar"},
                                                 function);
}

bool mayHaveExcess(Value value) {
  if (auto convert = value.getDefiningOp<ConvertOp>())
    return bytesOf(convert.getInput()) == bytesOf(value)
               ? mayHaveExcess(convert.getInput())
               : bytesOf(convert.getInput()) > bytesOf(value);
  auto apply = value.getDefiningOp<ApplyOp>();
  return apply && apply.getFunction() != "bitwise_and_scalar" &&
         (ignoresExcess(apply.getFunction()) || apply.getFunction() == "shift_left");
}

bool seesExcess(OpOperand& use) {
  return TypeSwitch<Operation*, bool>(use.getOwner())
      .Case([](ApplyOp apply) { return !ignoresExcess(apply.getFunction()); })
      .Case([&](ConvertOp convert) { return bytesOf(convert) > bytesOf(use.get()); })
      .Case([&](StoreOp store) {
        return info(store.getSlot().getType().getFormat()).elementBytes > bytesOf(use.get());
      })
      .Default(false);
}

void dropExcess(Value value) {
  if (!isNarrow(value) || !mayHaveExcess(value) || llvm::none_of(value.getUses(), seesExcess))
    return;
  OpBuilder builder(value.getDefiningOp()->getNextNode());
  const Location at = unnamed(value.getLoc());
  const Value mask = arith::ConstantIntOp::create(builder, at, (1 << 8 * bytesOf(value)) - 1, 32);
  const Value wrapped = ApplyOp::create(builder, at, value.getType(), "bitwise_and_scalar",
                                        ValueRange{value, mask}, ArrayRef<double>());
  value.replaceUsesWithIf(wrapped, seesExcess);
}

void widen(BroadcastOp broadcast) {
  const auto asWords = [](BlockType type) {
    return BlockType::get(type.getContext(), type.getShape(), DataFormat::UInt32, type.getTile());
  };
  OpBuilder builder(broadcast);
  const Location at = broadcast.getLoc();
  const Value input = ConvertOp::create(
      builder, unnamed(at), asWords(broadcast.getInput().getType()), broadcast.getInput());
  const Value spread =
      BroadcastOp::create(builder, at, asWords(broadcast.getType()), input, broadcast.getPart());
  broadcast.replaceAllUsesWith(
      ConvertOp::create(builder, at, broadcast.getType(), spread).getResult());
  broadcast.erase();
}

LogicalResult check(Operation* op) {
  if (auto convert = dyn_cast<ConvertOp>(op);
      convert && isInteger(formatOf(convert)) != isInteger(formatOf(convert.getInput()))) {
    InFlightDiagnostic error = emitError(op->getLoc());
    error << "a value that is computed from fills without a dtype holds floats, and meets "
          << info(formatOf(convert)).name << " here";
    attachHint(error) << "give the fill a dtype";
    return error;
  }
  if (computeConfigOf(op).fp32Dst || !needsWideIntegers(op))
    return success();
  InFlightDiagnostic error = emitError(op->getLoc(), "this work on integers needs a 32-bit DST");
  attachHint(error) << "leave fp32_dest_acc_en out; in 16 bits there are only +, - and * of two "
                       "blocks of uint16";
  return error;
}

struct WidenIntegers : impl::WidenIntegersBase<WidenIntegers> {
  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<arith::ArithDialect>();
  }

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      for (Operation* op : collectIf(kernel, isExpression))
        if (failed(check(op)))
          return signalPassFailure();
      if (!computeConfigOf(kernel).fp32Dst)
        return;
      for (BroadcastOp broadcast : collect<BroadcastOp>(kernel))
        if (isNarrow(broadcast) && broadcast.getPart() != Part::Whole)
          widen(broadcast);
      for (Operation* op : collectIf(kernel, isExpression))
        dropExcess(op->getResult(0));
    });
  }
};

} // namespace

bool needsWideIntegers(Operation* op) {
  if (!isa<ApplyOp, ConvertOp>(op))
    return false;
  const Value result = op->getResult(0);
  if (isInteger(formatOf(result)) && formatOf(result) != DataFormat::UInt16)
    return true;
  auto apply = dyn_cast<ApplyOp>(op);
  if (!apply || llvm::is_contained<ArrayRef<StringRef>>({"add_int", "sub_int", "mul_int"},
                                                        apply.getFunction()))
    return false;
  return isInteger(formatOf(result)) ||
         llvm::any_of(apply.getBlocks(), [](Value input) { return isInteger(formatOf(input)); });
}

} // namespace tw::ttl
