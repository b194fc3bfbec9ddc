#include "ttl/ir/Walk.h"

namespace tw::ttl {

using namespace mlir;

SmallVector<Operation*> collectIf(Operation* root, function_ref<bool(Operation*)> chosen) {
  SmallVector<Operation*> found;
  root->walk<WalkOrder::PreOrder>([&](Operation* op) {
    if (chosen(op))
      found.push_back(op);
  });
  return found;
}

DenseMap<Operation*, unsigned> numberOps(Operation* root) {
  DenseMap<Operation*, unsigned> positions;
  root->walk<WalkOrder::PreOrder>(
      [&](Operation* op) { positions.try_emplace(op, positions.size()); });
  return positions;
}

void eraseUnusedValues(Operation* root) {
  SmallVector<Operation*> values;
  root->walk<WalkOrder::PreOrder>([&](Operation* op) {
    if (isExpression(op) || (op->getNumResults() == 1 && isa<TileType>(op->getResultTypes()[0])))
      values.push_back(op);
  });
  for (Operation* op : llvm::reverse(values))
    if (op->use_empty())
      op->erase();
}

} // namespace tw::ttl
