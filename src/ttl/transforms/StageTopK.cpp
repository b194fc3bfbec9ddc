// StageTopK: makes one statement of the two halves of a top-k, which works from slots to slots.
//
//   %v = ttl.topk %x, %i                      ttl.select %x_slot, %i_slot to (ttl.reserve @best),
//   %w = ttl.topk %x, %i {gives_indices}  =>      (ttl.reserve @where), and push both
//                                             %v = ttl.load (ttl.wait @best), and %w likewise
//
// An operand that is not a slot which the kernel still holds is staged first. The sorted runs pass
// through scratch buffers, which all the top-ks of a kernel share; LowerTopK.cpp says how.

#include "ttl/transforms/Lifetimes.h"
#include "ttl/transforms/Staging.h"

namespace tw::ttl {

#define GEN_PASS_DEF_STAGETOPK
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

constexpr int64_t kLongestRun = 2; ///< In tiles.

bool areHalves(TopKOp a, TopKOp b) {
  return a->getBlock() == b->getBlock() && a->getOperands() == b->getOperands() &&
         a.getLargest() == b.getLargest() && a.getStable() == b.getStable() &&
         a.getType().getShape() == b.getType().getShape();
}

class Stager {
public:
  explicit Stager(func::FuncOp kernel) : kernel(kernel), builder(kernel.getContext()) {}

  void run() {
    for (SmallVector<TopKOp> left = collect<TopKOp>(kernel); !left.empty();) {
      const auto isHalf = [first = left.front()](TopKOp op) { return areHalves(first, op); };
      const SmallVector<TopKOp> halves = llvm::filter_to_vector(left, isHalf);
      llvm::erase_if(left, isHalf);
      stage(halves);
    }
  }

private:
  BufferOp bufferLike(Value block, ArrayRef<int64_t> shape, Location at, StringRef name) {
    const auto type =
        builder.getType<SlotType>(shape, cast<BlockType>(block.getType()).getFormat(), TileShape());
    return createHiddenBuffer(kernel, unnamed(at), type, 1, name);
  }

  Value slotOf(Value block, Operation* user) {
    if (auto load = block.getDefiningOp<LoadOp>();
        load && !isReleasedAt(load.getSlot(), user, numberOps(kernel)))
      return load.getSlot();
    BufferOp buffer =
        bufferLike(block, cast<BlockType>(block.getType()).getShape(), user->getLoc(), "staged");
    produce(builder, user->getLoc(), block, buffer);
    return WaitOp::create(builder, user->getLoc(), buffer.getType(), buffer.getSymName());
  }

  /// For one run: a buffer of keys in a 32-bit DST, and otherwise one of values and one of indices.
  void addScratch(Location at) {
    const auto add = [&](DataFormat format, StringRef name) {
      const auto type = builder.getType<SlotType>(ArrayRef<int64_t>{1, 1}, format, TileShape());
      BufferOp buffer = createHiddenBuffer(kernel, unnamed(at), type, kLongestRun, name);
      buffer.setDirect(format == DataFormat::UInt32);
      scratch.push_back(FlatSymbolRefAttr::get(buffer.getSymNameAttr()));
    };
    if (computeConfigOf(kernel).fp32Dst) {
      add(DataFormat::UInt32, "run_keys");
    } else {
      add(DataFormat::BFloat16, "run_values");
      add(DataFormat::UInt16, "run_indices");
    }
  }

  void stage(ArrayRef<TopKOp> halves) {
    TopKOp first = halves.front();
    const Location at = unnamed(first.getLoc());
    const ArrayRef<int64_t> shape = first.getType().getShape();
    const bool holdsSecondRun =
        shape.back() == kLongestRun && first.getValues().getType().getShape().back() > kLongestRun;
    for (; runs < (holdsSecondRun ? 2 : 1); ++runs)
      addScratch(at);

    builder.setInsertionPoint(first);
    const Value values = slotOf(first.getValues(), first);
    const Value indices = slotOf(first.getIndices(), first);
    const std::array results = {bufferLike(first.getValues(), shape, at, "best_values"),
                                bufferLike(first.getIndices(), shape, at, "best_indices")};
    const std::array slots = {reserve(builder, at, results[0]), reserve(builder, at, results[1])};
    SelectOp::create(builder, at, values, indices, slots[0], slots[1],
                     builder.getArrayAttr(scratch), first.getLargest(), first.getStable());
    std::array<Value, 2> loaded;
    for (const size_t half : {0, 1}) {
      PushOp::create(builder, at, slots[half]);
      BufferOp buffer = results[half];
      loaded[half] =
          consume(builder, at, buffer,
                  builder.getType<BlockType>(shape, buffer.getType().getFormat(), TileShape()));
    }
    for (TopKOp half : halves) {
      half.replaceAllUsesWith(loaded[half.getGivesIndices() ? 1 : 0]);
      half.erase();
    }
  }

  func::FuncOp kernel;
  OpBuilder builder;
  SmallVector<Attribute> scratch;
  int runs = 0;
};

struct StageTopK : impl::StageTopKBase<StageTopK> {
  void runOnOperation() override {
    forEachKernel(getOperation(), [](func::FuncOp kernel) { Stager(kernel).run(); });
  }
};

} // namespace
} // namespace tw::ttl
