// TagSignposts: notes in the location of each expression and store the signposts around it.
//
//   ttl.signpost "exp"                ttl.signpost "exp" {tag = 1}
//   %e = ttl.apply "exp"(%x)     =>   %e = ttl.apply "exp"(%x) loc(fused<{signposts = [1]}>[...])
//   ttl.end_signpost                  ttl.end_signpost
//
// Fusion will move an expression to its store, perhaps out of its signpost. Locations move with it
// and affect no pass, so PlaceSignposts can still tell where each tile op was written.

#include "ttl/transforms/Signposts.h"

namespace tw::ttl {

#define GEN_PASS_DEF_TAGSIGNPOSTS
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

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

} // namespace
} // namespace tw::ttl
