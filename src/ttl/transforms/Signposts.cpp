#include "ttl/transforms/Signposts.h"

namespace tw::ttl {

using namespace mlir;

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

} // namespace tw::ttl
