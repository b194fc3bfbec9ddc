// A section has two phases, and no pack ever stands among the arithmetic:
//
//   tile_regs_acquire
//   for each op of the program:  for each tile of the sub-block:  the op
//   tile_regs_commit, tile_regs_wait
//   for each tile of the sub-block:  pack_tile
//   tile_regs_release
//
// Running one op on all tiles before the next makes one init serve them all. Tiles that do not
// fill a whole sub-block get smaller sections after the loop.

#include "ttl/lowering/LowerCompute.h"

#include "support/TileFunctions.h"
#include "ttl/ir/Scalars.h"
#include "ttl/lowering/LowerPrints.h"
#include "ttl/transforms/TileSpace.h"

namespace tw::ttl {
namespace {

using namespace mlir;
namespace k = ttkernel;

ArrayRef<int64_t> shapeOf(Value slot) { return cast<SlotType>(slot.getType()).getShape(); }

/// Strides with which a dimension of extent 1 repeats.
SmallVector<int64_t> repeatingStrides(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides = stridesOf(shape);
  for (auto [stride, extent] : llvm::zip(strides, shape))
    if (extent == 1)
      stride = 0;
  return strides;
}

class ComputeLowering {
public:
  ComputeLowering(KernelBuilder& builder, ComputeOp compute, bool blockMatmul)
      : b(builder), compute(compute), space(tileSpaceOf(compute)), blockMatmul(blockMatmul) {}

  void run() {
    Block& last = compute.getSections().back().front();
    auto reduce = dyn_cast<TileReduceOp>(last.front());
    if (reduce)
      k::ReduceInitOp::create(b, b.bufferOfSlot(reduce.getSlot()),
                              b.bufferOfSlot(reduce.getScaler()), packTarget(last),
                              reduce.getPart(), reduce.getMaximum());

    const ArrayRef<int64_t> subblock = compute.getSubblock().value_or(ArrayRef<int64_t>(kOneTile));
    b.loop("batch", space.batches, 1, [&](Value batch) {
      cover("row", space.rows, subblock[0], [&](Value row, int64_t height) {
        cover(space.rows == 1 ? "first" : "column", space.columns, subblock[1],
              [&](Value column, int64_t width) {
                rows = height;
                columns = width;
                first =
                    b.add(b.times(b.add(b.times(batch, space.rows), row), space.columns), column);
                corner = {batch, row, column};
                emitSections();
              });
      });
    });
    if (reduce)
      k::ReduceUninitOp::create(b);
  }

private:
  static constexpr int64_t kOneTile[] = {1, 1};

  /// Whole steps in a loop, and then the rest.
  void cover(StringRef name, int64_t extent, int64_t step,
             function_ref<void(Value, int64_t)> body) {
    const int64_t whole = extent / step * step;
    b.loop(name, whole, step, [&](Value start) { body(start, step); });
    if (whole != extent)
      body(b.number(whole), extent - whole);
  }

  int64_t count() const { return rows * columns; }

  /// `body` gets the tile's place in the section.
  void forEachTile(function_ref<void(Value)> body) { b.loop("i", count(), 1, body); }

  /// The row-major number, in the block, of the section's i-th tile.
  Value tileNumber(Value i) {
    if (rows == 1 || columns == space.columns)
      return b.add(first, i);
    return b.add(b.add(first, b.times(b.quotient(i, columns), space.columns)),
                 b.remainder(i, columns));
  }

  /// The sum of a number's coordinates in `shape`, each times its stride.
  Value project(Value number, ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
    const SmallVector<int64_t> own = repeatingStrides(shape);
    if (llvm::all_of(llvm::seq(shape.size()),
                     [&](size_t d) { return shape[d] == 1 || own[d] == strides[d]; }))
      return number;
    Value index = b.number(0);
    for (size_t d = 0; d < shape.size(); ++d) {
      if (own[d] == 0 || strides[d] == 0)
        continue;
      Value coordinate = b.quotient(number, own[d]);
      if (llvm::product_of(shape.take_front(d)) != 1)
        coordinate = b.remainder(coordinate, shape[d]);
      index = b.add(index, b.times(coordinate, strides[d]));
    }
    return index;
  }

  Value indexIn(Value slot, Value i) {
    return project(tileNumber(i), compute.getShape(), repeatingStrides(shapeOf(slot)));
  }

  Value dstOf(Value tile, Value i) {
    return b.add(i, tile.getDefiningOp()->getAttrOfType<IntegerAttr>("dst").getInt() * count());
  }

  Value spillBuffer() { return b.buffer(compute.getSpillBufferAttr()); }

  Value packTarget(Block& section) {
    auto store = dyn_cast<TileStoreOp>(section.back());
    return store ? b.bufferOfSlot(store.getSlot()) : spillBuffer();
  }

  /// The spill buffer is one block: reserved whole, pushed section by section, and popped whole.
  void emitSections() {
    const size_t sections = compute.getSections().size();
    const int64_t pages =
        sections == 1 ? 0
                      : lookupBuffer(compute, compute.getSpillBufferAttr()).getType().getTiles();
    spilled = 0;
    for (auto [number, region] : llvm::enumerate(compute.getSections())) {
      Block& section = region.front();
      // The last push takes the unused pages too, so that the pointers come round to the start.
      const int64_t pushes = number + 2 == sections
                                 ? pages - spilled
                                 : llvm::count_if(section, llvm::IsaPred<TileSpillOp>);
      if (spilled != 0)
        k::WaitFrontOp::create(b, spillBuffer(), b.number(spilled));
      if (pushes != 0)
        k::ReserveBackOp::create(b, spillBuffer(), b.number(pushes));
      emitSection(section);
      if (pushes != 0)
        k::PushBackOp::create(b, spillBuffer(), b.number(pushes));
      spilled += pushes;
    }
    if (pages != 0)
      k::PopFrontOp::create(b, spillBuffer(), b.number(pages));
  }

  void emitSection(Block& section) {
    const Location location = b.getLoc();
    if (!isa<TileHeldOp>(section.front()))
      k::AcquireOp::create(b);
    for (Operation& op : section) {
      b.setLoc(unnamed(op.getLoc()));
      moveInto(op.getAttrOfType<ArrayAttr>(attr::kSignposts));
      emitArithmetic(&op);
      lowerDstPrints(b, &op, count());
    }
    b.setLoc(location);
    if (!isa<TileHoldOp>(section.back()))
      emitPacks(section);
    moveInto(nullptr);
  }

  /// Ends and begins signposts, so that just these are open.
  void moveInto(ArrayAttr signposts) {
    const ArrayRef<Attribute> wanted = signposts ? signposts.getValue() : ArrayRef<Attribute>();
    for (; open != wanted.take_front(open.size()); open = open.drop_back())
      EndSignpostOp::create(b);
    for (const Attribute signpost : wanted.drop_front(open.size()))
      SignpostOp::create(b, cast<NameLoc>(signpost).getChildLoc(),
                         cast<NameLoc>(signpost).getName(), nullptr);
    open = wanted;
  }

  void copyWithinDst(Value from, Value to, bool asBits) {
    auto copy = k::CopyDstOp::create(b, from, to);
    if (asBits)
      copy->setAttr(attr::kIntegers, b.getUnitAttr());
  }

  /// A kernel that spills integers spills its floats as bits too. A copy in place says so, and
  /// keeps that from being taken for a forgotten typecast.
  void reinterpretSpill(Value tile, Value dst) {
    if (!tile.getDefiningOp()->hasAttr(attr::kIntegers) &&
        isInteger(k::declarationOf(spillBuffer()).getType().getFormat()))
      copyWithinDst(dst, dst, true);
  }

  Value scalarOf(TileApplyOp op) {
    Value word = op.getScalar();
    for (const auto& [flag, helper] :
         {std::pair(attr::kFromInteger, "float_bits"), {attr::kRoundsScalar, "nearest_bfloat16"}})
      if (op->hasAttr(flag))
        word = k::HelperOp::create(b, b.getI32Type(), helper, word, "").getResult();
    return word;
  }

  void emitPacks(Block& section) {
    for (TileSpillOp spill : section.getOps<TileSpillOp>())
      reinterpretSpill(spill.getTile(), dstOf(spill.getTile(), b.number(0)));
    k::CommitOp::create(b);
    k::RegsWaitOp::create(b);
    for (TileSpillOp spill : section.getOps<TileSpillOp>())
      k::PackTileOp::create(b, dstOf(spill.getTile(), b.number(0)), spillBuffer(),
                            b.number(static_cast<int64_t>(spill.getPage()) - spilled));
    for (TileStoreOp store : section.getOps<TileStoreOp>())
      forEachTile([&](Value i) {
        k::PackTileOp::create(b, dstOf(store.getTile(), i), packTarget(section), tileNumber(i),
                              store.getAccumulate());
      });
    k::ReleaseOp::create(b);
  }

  void emitArithmetic(Operation* op) {
    if (auto product = dyn_cast<TileMatmulOp>(op))
      emitMatmul(product);
    else if (op->getNumResults() == 1 && !isa<TileHeldOp>(op))
      forEachTile([&](Value i) { emitForTile(op, i, dstOf(op->getResult(0), i)); });
  }

  void emitForTile(Operation* source, Value i, Value dst) {
    TypeSwitch<Operation*>(source)
        .Case([&](TileLoadOp op) {
          const Value cb = b.bufferOfSlot(op.getSlot());
          const Value index = indexIn(op.getSlot(), i);
          if (op.getPart() == Part::Whole)
            k::CopyTileOp::create(b, cb, index, dst);
          else if (const auto zeros = op->getAttrOfType<FlatSymbolRefAttr>(attr::kZeros))
            k::FpuBinaryOp::create(b, b.buffer(zeros), cb, b.number(0), index, dst, FpuKind::Add,
                                   op.getPart());
          else
            k::BroadcastOp::create(b, cb, index, dst, op.getPart());
        })
        .Case([&](TileExtractOp op) {
          const Value index = b.add(indexIn(op.getSlot(), i), static_cast<int64_t>(op.getFirst()));
          k::CopyTileOp::create(b, b.bufferOfSlot(op.getSlot()), index, dst);
        })
        .Case([&](TileTransposeOp op) {
          SmallVector<int64_t> strides = stridesOf(shapeOf(op.getSlot()));
          std::swap(strides.end()[-1], strides.end()[-2]);
          k::TransposeOp::create(b, b.bufferOfSlot(op.getSlot()),
                                 project(tileNumber(i), compute.getShape(), strides), dst);
        })
        .Case([&](TileFillOp op) { k::FillTileOp::create(b, dst, op.getValueAttr()); })
        .Case([&](TileCopyOp op) {
          copyWithinDst(dstOf(op.getInput(), i), dst, op->hasAttr(attr::kIntegers));
        })
        .Case([&](TileReloadOp op) {
          k::CopyTileOp::create(b, spillBuffer(), b.number(static_cast<int64_t>(op.getPage())),
                                dst);
          reinterpretSpill(op, dst);
        })
        .Case([&](TileApplyOp op) {
          SmallVector<Value> slots;
          if (!findTileFunction(op.getFunction())->inPlace())
            slots =
                llvm::map_to_vector(op.getInputs(), [&](Value input) { return dstOf(input, i); });
          slots.push_back(dst);
          if (op.getScalar())
            slots.push_back(scalarOf(op));
          auto call = k::SfpuOp::create(b, op.getFunction(), slots, op.getParameters());
          if (op->hasAttr(attr::kUnsigned))
            call->setAttr(attr::kUnsigned, b.getUnitAttr());
        })
        .Case([&](TileFpuOp op) {
          k::FpuBinaryOp::create(b, b.bufferOfSlot(op.getLhs()), b.bufferOfSlot(op.getRhs()),
                                 indexIn(op.getLhs(), i), indexIn(op.getRhs(), i), dst,
                                 op.getKind(), op.getPart());
        })
        .Case([&](TileReduceOp op) { emitReduce(op, i, dst); });
    for (const StringRef name : {attr::kRuntimeArgs, attr::kRoundsArgs})
      if (const Attribute forCall = source->getAttr(name))
        std::prev(b.getInsertionPoint())->setAttr(name, forCall);
  }

  void emitReduce(TileReduceOp op, Value i, Value dst) {
    const ArrayRef<int64_t> input = shapeOf(op.getSlot());
    const SmallVector<int64_t> strides = stridesOf(input);
    const Value start = project(tileNumber(i), compute.getShape(), strides);
    SmallVector<int64_t> reduced;
    for (auto [from, to] : llvm::zip(input, compute.getShape()))
      reduced.push_back(from / to);
    b.loops({"plane", "row", "column"}, reduced, [&](ArrayRef<Value> offsets) {
      Value index = start;
      for (auto [offset, stride] : llvm::zip(offsets, strides))
        index = b.add(index, b.times(offset, stride));
      k::ReduceTileOp::create(b, b.bufferOfSlot(op.getSlot()), b.bufferOfSlot(op.getScaler()),
                              index, b.number(0), dst, op.getPart(), op.getMaximum());
    });
  }

  void emitMatmul(TileMatmulOp op) {
    const Value lhs = b.bufferOfSlot(op.getLhs());
    const Value rhs = b.bufferOfSlot(op.getRhs());
    const int64_t depth = shapeOf(op.getLhs()).back();
    const bool transposed = op.getTransposeRhs();
    const auto matrixOf = [&](Value slot) {
      return project(corner[0], compute.getShape().drop_back(2),
                     ArrayRef<int64_t>(repeatingStrides(shapeOf(slot))).drop_back(2));
    };
    const auto leftIndex = [&](Value row, Value step) {
      return b.add(b.add(matrixOf(op.getLhs()), b.times(row, depth)), step);
    };
    const auto rightIndex = [&](Value column, Value step) {
      return b.add(matrixOf(op.getRhs()), transposed ? b.add(b.times(column, depth), step)
                                                     : b.add(b.times(step, space.columns), column));
    };

    // matmul_block takes the tiles of its second operand from consecutive pages.
    if (blockMatmul && count() > 1 && !transposed) {
      b.loop("k", depth, 1, [&](Value step) {
        k::MatmulBlockOp::create(b, lhs, rhs, leftIndex(corner[1], step),
                                 rightIndex(corner[2], step), dstOf(op, b.number(0)), b.number(0),
                                 b.number(columns), b.number(rows), b.number(depth));
      });
      return;
    }
    b.loops({"r", "c", "k"}, {rows, columns, depth}, [&](ArrayRef<Value> at) {
      k::MatmulTilesOp::create(b, lhs, rhs, leftIndex(b.add(corner[1], at[0]), at[2]),
                               rightIndex(b.add(corner[2], at[1]), at[2]),
                               dstOf(op, b.add(b.times(at[0], columns), at[1])),
                               b.number(transposed));
    });
  }

  KernelBuilder& b;
  ComputeOp compute;
  TileSpace space;
  bool blockMatmul;

  // Of the sub-block being emitted.
  int64_t rows = 1;
  int64_t columns = 1;
  Value first;
  std::array<Value, 3> corner; ///< Its batch, row and column.
  ArrayRef<Attribute> open;    ///< The signposts within its section.
  int64_t spilled = 0;         ///< Pages that its earlier sections have pushed.
};

} // namespace

LogicalResult lowerCompute(KernelBuilder& builder, ComputeOp compute, bool blockMatmul) {
  if (!compute.getFootprint())
    return compute.emitError("run ttl-assign-dst first");
  if (compute.getSections().size() > 1 && !compute.getSpillBuffer())
    return compute.emitError("run ttl-finalize-dfb-indices first");
  const std::optional<ArrayRef<int64_t>> subblock = compute.getSubblock();
  if (!collectAny<TileHeldOp, TileHoldOp>(compute).empty() &&
      (subblock ? llvm::product_of(*subblock) : 1) != compute.getTiles())
    return compute.emitError(
        "a block held in DST must be one section: run ttl-subblock-compute-for-dst first");
  ComputeLowering(builder, compute, blockMatmul).run();
  return success();
}

} // namespace tw::ttl
