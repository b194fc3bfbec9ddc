// LendBlocks: makes each call of the user's C++ a user of the blocks that it can reach.
//
//   %s = ttl.wait @a                          %s = ttl.wait @a
//   ttl.call "f" () {buffers = [@a]}    =>    ttl.call "f" (%s) {buffers = [@a]}
//
// C++ is given a buffer and finds the block at its pointer, so the IR would otherwise not show that
// the block is needed, and a release that the program leaves out would come too early. If the call
// is declared to release the block, an `external` release follows it, which emits no code. A call
// whose effects show that it works on other blocks of the buffer gets none.

#include "ttl/transforms/Lifetimes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_LENDBLOCKS
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

void lend(Operation* acquire, DenseMap<Operation*, unsigned>& positions) {
  const Value slot = acquire->getResult(0);
  Operation* end = &acquire->getBlock()->back();
  if (llvm::none_of(slot.getUsers(), llvm::IsaPred<PushOp, PopOp>))
    if (Operation* next = nextAcquire(acquire, end, /*byCalls=*/true))
      end = next;

  for (Operation* statement = acquire; statement; statement = statement->getNextNode()) {
    for (CallOp call : collect<CallOp>(statement)) {
      if (positions.at(call) >= positions.at(end) || !mayBorrow(call, acquire) ||
          isReleasedAt(slot, call, positions))
        continue;
      call.getInputsMutable().append(slot);
      if (firstEffect(call, acquire) != FirstEffect::Releases)
        continue;
      OpBuilder builder(call->getNextNode());
      Operation* release = isa<ReserveOp>(acquire)
                               ? PushOp::create(builder, call.getLoc(), slot, /*external=*/true)
                               : PopOp::create(builder, call.getLoc(), slot, /*external=*/true);
      positions.try_emplace(release, positions.at(call));
    }
    if (statement->isAncestor(end) ||
        (isa<PushOp, PopOp>(statement) && statement->getOperand(0) == slot))
      return;
  }
}

struct LendBlocks : impl::LendBlocksBase<LendBlocks> {
  void runOnOperation() override {
    forEachKernel(getOperation(), [](func::FuncOp kernel) {
      if (collect<CallOp>(kernel).empty())
        return;
      DenseMap<Operation*, unsigned> positions = numberOps(kernel);
      for (Operation* acquire : collectAny<ReserveOp, WaitOp>(kernel))
        lend(acquire, positions);
    });
  }
};

} // namespace
} // namespace tw::ttl
