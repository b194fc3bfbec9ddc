// FitDstWidth: moves tiles whose elements are narrower than DST's in ways that work on the chip.
//
//   %x = ttl.tile_load whole of %u16        %x = ttl.tile_load whole of %u16
//   ...                               =>    %w = ttl.tile_apply "uint16_to_uint32"(%x)
//   ttl.tile_store %y, %u16                 ...
//                                           %m = ttl.tile_apply "uint16_to_uint32"(%y)
//                                           %n = ttl.tile_apply "uint32_to_uint16"(%m)
//                                           ttl.tile_store %n, %u16
//
// uint16 arrives in the lower half of a 32-bit element, beside whatever the upper half held, and is
// packed from the upper half. Typecasts clear the one and fill the other.
//
// The packer saturates uint8, and the language wraps, so the value is masked first.
//
// `unary_bcast` of a row of 16-bit floats writes 16-bit rows. The FPU's addition does not, so the
// row is added to a tile of zeros, which the kernel makes once.
//
// A 16-bit DST cuts what the SFPU stores, so a constant that is stored as it is gets rounded here.

#include "ttl/ir/Scalars.h"
#include "ttl/transforms/Staging.h"

namespace tw::ttl {

#define GEN_PASS_DEF_FITDSTWIDTH
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

DataFormat formatOf(Value slot) { return cast<SlotType>(slot.getType()).getFormat(); }

TileApplyOp apply(OpBuilder& builder, Location at, StringRef function, Value tile) {
  auto cast = TileApplyOp::create(builder, unnamed(at), tile.getType(), function, tile,
                                  ArrayRef<double>(), nullptr);
  cast->setAttr(attr::kIntegers, builder.getUnitAttr());
  return cast;
}

void widenLoads(func::FuncOp kernel) {
  for (Operation* load : collectAny<TileLoadOp, TileExtractOp, TileTransposeOp>(kernel)) {
    if (formatOf(load->getOperand(0)) != DataFormat::UInt16)
      continue;
    OpBuilder builder(load->getNextNode());
    TileApplyOp widened = apply(builder, load->getLoc(), "uint16_to_uint32", load->getResult(0));
    load->getResult(0).replaceAllUsesExcept(widened, widened);
  }
}

void narrowStores(func::FuncOp kernel) {
  for (TileStoreOp store : collect<TileStoreOp>(kernel)) {
    OpBuilder builder(store);
    const auto convert = [&](StringRef function) {
      auto latest = store.getTile().getDefiningOp<TileApplyOp>();
      if (!latest || latest.getFunction() != function)
        store.getTileMutable().assign(apply(builder, store.getLoc(), function, store.getTile()));
    };
    if (formatOf(store.getSlot()) == DataFormat::UInt8) {
      convert("int_to_uint8");
    } else if (formatOf(store.getSlot()) == DataFormat::UInt16) {
      convert("uint16_to_uint32"); // It keeps the lower half, where the next would saturate.
      convert("uint32_to_uint16");
    }
  }
}

/// A buffer whose one tile of zeros the kernel holds from its start to its end.
BufferOp makeZeros(func::FuncOp kernel, Location at, TileShape tile) {
  auto builder = OpBuilder::atBlockBegin(&kernel.front());
  const auto type = builder.getType<SlotType>(ArrayRef<int64_t>{1, 1}, DataFormat::BFloat16, tile);
  BufferOp buffer = createHiddenBuffer(kernel, at, type, 1, "zeros");
  const Value slot = reserve(builder, at, buffer);
  auto compute = ComputeOp::create(builder, at, type.getShape(), nullptr, nullptr, nullptr, 1);
  PushOp::create(builder, at, slot);
  const Value filled = WaitOp::create(builder, at, type, buffer.getSymName());
  builder.setInsertionPoint(kernel.front().getTerminator());
  PopOp::create(builder, at, filled);

  builder.createBlock(&compute.getSections()[0]);
  const Value zero = TileFillOp::create(builder, at, builder.getType<TileType>(),
                                        builder.getF64FloatAttr(0), nullptr);
  TileStoreOp::create(builder, at, zero, slot);
  return buffer;
}

void addRowsToZeros(func::FuncOp kernel) {
  DenseMap<std::pair<int, int>, BufferOp> byTile;
  for (TileLoadOp load : collect<TileLoadOp>(kernel)) {
    if (load.getPart() != Part::Row || formatOf(load.getSlot()) == DataFormat::Float32 ||
        isInteger(formatOf(load.getSlot())))
      continue;
    const TileShape tile = load.getSlot().getType().getTile();
    BufferOp& zeros = byTile[{tile.height, tile.width}];
    zeros = zeros ? zeros : makeZeros(kernel, unnamed(load.getLoc()), tile);
    load->setAttr(attr::kZeros, FlatSymbolRefAttr::get(zeros.getSymNameAttr()));
  }
}

void roundConstants(func::FuncOp kernel) {
  const auto rounded = [](double value) -> double {
    return fromBFloat16(toBFloat16(static_cast<float>(value)));
  };
  const auto roundWords = [](Operation* op) {
    if (op->hasAttr(attr::kRuntimeArgs))
      op->setAttr(attr::kRoundsArgs, UnitAttr::get(op->getContext()));
  };
  for (TileFillOp fill : collect<TileFillOp>(kernel)) {
    fill.setValue(APFloat(rounded(fill.getValue().convertToDouble())));
    roundWords(fill);
  }
  for (TileApplyOp op : collect<TileApplyOp>(kernel)) {
    if (!llvm::is_contained({"clamp", "hardtanh", "relu_max", "max_scalar", "fill_bits"},
                            op.getFunction()))
      continue;
    if (op.getScalar())
      op->setAttr(attr::kRoundsScalar, UnitAttr::get(op.getContext()));
    else
      op.setParameters(llvm::map_to_vector(op.getParameters(), rounded));
    roundWords(op);
  }
}

struct FitDstWidth : impl::FitDstWidthBase<FitDstWidth> {
  void runOnOperation() override {
    forEachKernel(getOperation(), [](func::FuncOp kernel) {
      if (!computeConfigOf(kernel).fp32Dst) {
        roundConstants(kernel);
        return;
      }
      widenLoads(kernel);
      narrowStores(kernel);
      addRowsToZeros(kernel);
    });
  }
};

} // namespace
} // namespace tw::ttl
