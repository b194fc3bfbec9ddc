// SubblockComputeForDst: decides how many tiles share a section of DST.
//
// With a footprint of D slots for each tile and a capacity of C, a section takes C / D tiles, and
// the last one what remains. An element-wise program takes them in row-major order, whatever the
// block's shape. One with a matmul takes a rectangle, so that operands are unpacked once for a
// whole row or column of it: the one that makes the fewest sections, and of those the squarest.

#include "ttl/transforms/Passes.h"
#include "ttl/transforms/TileSpace.h"

namespace tw::ttl {

#define GEN_PASS_DEF_SUBBLOCKCOMPUTEFORDST
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

SmallVector<int64_t> chooseSubblock(const TileSpace& space, int64_t tiles) {
  SmallVector<int64_t> best;
  std::pair<int64_t, int64_t> bestCost;
  for (int64_t rows = 1; rows <= std::min(space.rows, tiles); ++rows) {
    const int64_t columns = std::min(space.columns, tiles / rows);
    const std::pair<int64_t, int64_t> cost = {llvm::divideCeil(space.rows, rows) *
                                                  llvm::divideCeil(space.columns, columns),
                                              rows + columns};
    if (best.empty() || cost < bestCost) {
      best = {rows, columns};
      bestCost = cost;
    }
  }
  return best;
}

struct SubblockComputeForDst : impl::SubblockComputeForDstBase<SubblockComputeForDst> {
  void runOnOperation() override {
    for (ComputeOp compute : collect<ComputeOp>(getOperation())) {
      const uint64_t capacity = computeConfigOf(compute).dstCapacity();
      const uint64_t footprint = compute.getFootprint().value_or(0);
      if (footprint == 0 || footprint > capacity) {
        compute.emitError("run ttl-assign-dst first");
        return signalPassFailure();
      }
      if (compute.getSections().size() == 1) // Spills hold the values of one tile only.
        compute.setSubblock(
            chooseSubblock(tileSpaceOf(compute), static_cast<int64_t>(capacity / footprint)));
    }
  }
};

} // namespace
} // namespace tw::ttl
