// PlaceSignposts: lets a signpost time the arithmetic that was written in it, even though an
// expression is computed only where it is stored.
//
//   ttl.signpost "exp"                    ttl.compute [1, 1] {
//   %e = ttl.apply "exp"(%x)                %0 = ttl.tile_load ... {ttl.signposts = ["exp"]}
//   ttl.end_signpost               =>       %1 = ttl.tile_apply "exp"(%0) {ttl.signposts = ["exp"]}
//   ttl.store %e, %out                      ttl.tile_store %1, %out
//                                         }
//
// TagSignposts has recorded where each op was written. A tile op that has since left a signpost is
// marked with its name, and is timed under it in each section of DST. A signpost that holds only
// part of a tile program is erased, as the marks replace it. Any other stays, and is timed once
// each time it runs.

#include "ttl/transforms/Signposts.h"

namespace tw::ttl {

#define GEN_PASS_DEF_PLACESIGNPOSTS
#include <TransformsPasses.h.inc>

using namespace mlir;

namespace {

bool holdsOnlyPrograms(SignpostOp begin, EndSignpostOp end) {
  return std::all_of(begin->getIterator(), end->getIterator(), [](Operation& op) {
    return isa<ComputeOp, PushOp, PopOp>(op) || isSignpost(&op) || isMemoryEffectFree(&op);
  });
}

struct PlaceSignposts : impl::PlaceSignpostsBase<PlaceSignposts> {
  /// Visits each tile op with the signposts that it was written in, and those that it now is in.
  void forEachTileOp(function_ref<void(Operation*, ArrayRef<int64_t>, ArrayRef<int64_t>)> visit) {
    walkWithin(getOperation(), [&](Operation* op, ArrayRef<int64_t> open) {
      if (isa_and_present<ComputeOp>(op->getParentOp()) && !isa<TileHeldOp>(op))
        visit(op, tagsOf(op->getLoc(), TagKind::Signpost), open);
    });
  }

  void runOnOperation() override {
    DenseSet<int64_t> marked;
    DenseSet<int64_t> partial;
    forEachTileOp([&](Operation*, ArrayRef<int64_t> written, ArrayRef<int64_t> open) {
      marked.insert_range(written);
      for (const int64_t tag : llvm::concat<const int64_t>(written, open))
        if (llvm::is_contained(written, tag) != llvm::is_contained(open, tag))
          partial.insert(tag);
    });

    DenseMap<int64_t, LocationAttr> names;
    for (auto [begin, end] : signpostsIn(getOperation())) {
      const auto tag = static_cast<int64_t>(begin.getTag().value_or(0));
      names[tag] = named(begin.getName(), begin.getLoc());
      if (marked.contains(tag) && partial.contains(tag) && holdsOnlyPrograms(begin, end)) {
        begin.erase();
        end.erase();
      }
    }

    forEachTileOp([&](Operation* op, ArrayRef<int64_t> written, ArrayRef<int64_t> open) {
      SmallVector<Attribute> left;
      for (const int64_t tag : written)
        if (!llvm::is_contained(open, tag) && names.contains(tag))
          left.push_back(names.at(tag));
      if (!left.empty())
        op->setAttr(attr::kSignposts, ArrayAttr::get(&getContext(), left));
    });
  }
};

} // namespace
} // namespace tw::ttl
