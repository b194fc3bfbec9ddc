// TagSignposts and PlaceSignposts: let a signpost time the arithmetic that was written in it, even
// though an expression is computed only where it is stored.
//
//   ttl.signpost "exp"                    ttl.compute [1, 1] {
//   %e = ttl.apply "exp"(%x)                %0 = ttl.tile_load ... {ttl.signposts = ["exp"]}
//   ttl.end_signpost               =>       %1 = ttl.tile_apply "exp"(%0) {ttl.signposts = ["exp"]}
//   ttl.store %e, %out                      ttl.tile_store %1, %out
//                                         }
//
// Before fusion, each expression and store gets the tags of its signposts in its location, which
// no pass looks at. Afterwards, a tile op that has left one of them is marked, and will be timed
// under that name in each section of DST. A signpost that holds nothing but part of a tile program
// is then left to those marks. Any other stays as it is, and is timed once each time it is run.

#include "ttl/passes/Signposts.h"

namespace tw::ttl {

#define GEN_PASS_DEF_TAGSIGNPOSTS
#define GEN_PASS_DEF_PLACESIGNPOSTS
#include <Passes.h.inc>

using namespace mlir;

namespace {

/// Visits each op with the tags of the signposts that are open at it, outermost first.
void walkWithin(Operation* root, function_ref<void(Operation*, ArrayRef<int64_t>)> visit) {
  SmallVector<int64_t> open;
  root->walk<WalkOrder::PreOrder>([&](Operation* op) {
    if (auto begin = dyn_cast<SignpostOp>(op))
      open.push_back(static_cast<int64_t>(begin.getTag().value_or(0)));
    else if (isa<EndSignpostOp>(op) && !open.empty())
      open.pop_back();
    else
      visit(op, open);
  });
}

struct TagSignposts : impl::TagSignpostsBase<TagSignposts> {
  void runOnOperation() override {
    const auto signposts = signpostsIn(getOperation());
    if (const auto all = collectAny<SignpostOp, EndSignpostOp>(getOperation());
        all.size() != 2 * signposts.size()) {
      emitError(all.front()->getLoc(), "a signpost does not end in the place where it begins");
      return signalPassFailure();
    }
    uint64_t tag = 0;
    for (auto [begin, end] : signposts)
      begin.setTag(++tag);
    walkWithin(getOperation(), [](Operation* op, ArrayRef<int64_t> open) {
      if (isExpression(op) || isa<StoreOp>(op))
        op->setLoc(tagged(op->getLoc(), TagKind::Signpost, open));
    });
  }
};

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

SmallVector<std::pair<SignpostOp, EndSignpostOp>> signpostsIn(Operation* root) {
  SmallVector<std::pair<SignpostOp, EndSignpostOp>> pairs;
  SmallVector<SignpostOp> open;
  for (Operation* op : collectAny<SignpostOp, EndSignpostOp>(root)) {
    if (auto begin = dyn_cast<SignpostOp>(op))
      open.push_back(begin);
    else if (!open.empty() && open.back()->getBlock() == op->getBlock())
      pairs.emplace_back(open.pop_back_val(), cast<EndSignpostOp>(op));
  }
  return pairs;
}

} // namespace tw::ttl
