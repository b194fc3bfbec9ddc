// KeepSumsInDst: holds one section of DST across a loop that sums products, instead of packing
// every product onto a sum in L1.
//
//   compute { store (fill 0), %sum }                 compute { hold (fill 0) }
//   for { compute { store %product, %sum, += } }  => for { compute { hold (matmul onto held) } }
//   compute { ... load %sum ... }                    compute { ... held ... }
//
// That is possible when the whole block fits one section and nothing else needs DST meanwhile. If
// the next program is not the sum's only reader, or does not fit beside it, the sum is packed to
// its buffer once, after the loop.

#include "ttl/transforms/AssignDst.h"
#include "ttl/transforms/PlacePrints.h"

namespace tw::ttl {

#define GEN_PASS_DEF_KEEPSUMSINDST
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

Block& bodyOf(ComputeOp compute) { return compute.getSections()[0].front(); }

/// The store of a program that is one op of these kinds and its store to `slot`.
template <typename... Kinds>
TileStoreOp soleStore(ComputeOp compute, Value slot) {
  Block& body = bodyOf(compute);
  auto store = dyn_cast<TileStoreOp>(body.back());
  const bool matches = store && store.getSlot() == slot && body.front().getNextNode() == store &&
                       isa<Kinds...>(body.front());
  return matches ? store : nullptr;
}

Value createHeld(ComputeOp compute) {
  auto builder = OpBuilder::atBlockBegin(&bodyOf(compute));
  return TileHeldOp::create(builder, compute.getLoc(), builder.getType<TileType>(), nullptr);
}

void holdInstead(TileStoreOp store) {
  OpBuilder builder(store);
  TileHoldOp::create(builder, store.getLoc(), store.getTile());
  store.erase();
}

/// The programs from the reserve of a sum to its push, if all they do is to make it from products.
SmallVector<TileStoreOp> matchSum(ReserveOp reserve, PushOp push) {
  SmallVector<TileStoreOp> stores;
  for (Operation* op = reserve; op != push; op = op->getNextNode()) {
    if (!collect<CallOp>(op).empty())
      return {};
    for (const ComputeOp compute : collect<ComputeOp>(op)) {
      TileStoreOp store = stores.empty() ? soleStore<TileFillOp>(compute, reserve)
                                         : soleStore<TileMatmulOp>(compute, reserve);
      if (!store || store.getAccumulate() == stores.empty() || (stores.empty() && compute != op))
        return {};
      stores.push_back(store);
    }
  }
  return stores.size() > 1 ? stores : SmallVector<TileStoreOp>();
}

/// Lets the next program take the sum from DST. Returns false, with nothing changed, if it cannot.
bool forwardToReader(PushOp push, WaitOp wait) {
  ComputeOp reader;
  for (Operation* op = push; op && !reader; op = op->getNextNode()) {
    reader = dyn_cast<ComputeOp>(op);
    if (!reader && (op->getNumRegions() != 0 || isa<CallOp>(op)))
      return false;
  }
  SmallVector<TileLoadOp> loads;
  for (Operation* user : wait->getUsers()) {
    auto load = dyn_cast<TileLoadOp>(user);
    if (load && load->getParentOp() == reader && load.getPart() == Part::Whole)
      loads.push_back(load);
    else if (!isa<PopOp>(user))
      return false;
  }
  if (loads.size() != 1 || reader.getShape() != wait.getType().getShape())
    return false;

  Value held = createHeld(reader);
  loads[0].replaceAllUsesWith(held);
  const uint32_t capacity = computeConfigOf(reader).dstCapacity() / reader.getTiles();
  if (const auto plan = planDst(describeNodes(bodyOf(reader)), capacity, false);
      plan && plan->sections.size() == 1) {
    loads[0].erase();
    return true;
  }
  held.replaceAllUsesWith(loads[0]);
  held.getDefiningOp()->erase();
  return false;
}

/// Where the sum must be in its slot: at the push, or at an earlier print. Those among the
/// additions have nothing to show.
Operation* neededInSlot(ReserveOp reserve, ArrayRef<TileStoreOp> stores, PushOp push) {
  Block* block = reserve->getBlock();
  Operation* first = block->findAncestorOpInBlock(*stores.front());
  Operation* last = block->findAncestorOpInBlock(*stores.back());
  Operation* needed = push;
  for (Operation* print : llvm::filter_to_vector(reserve->getUsers(), isPrint)) {
    Operation* statement = block->findAncestorOpInBlock(*print);
    if (last->isBeforeInBlock(statement))
      needed = statement->isBeforeInBlock(needed) ? statement : needed;
    else if (first->isBeforeInBlock(statement))
      replaceByNotice(cast<PrintBlockOp>(print), "is a sum that stays in DST until its last term");
  }
  return needed;
}

void packAfterLoop(ReserveOp reserve, PushOp push, Operation* before) {
  OpBuilder builder(before);
  auto compute = ComputeOp::create(builder, push.getLoc(), reserve.getType().getShape(), nullptr,
                                   nullptr, nullptr, 1);
  builder.createBlock(&compute.getSections()[0]);
  TileStoreOp::create(builder, push.getLoc(), createHeld(compute), reserve);
}

void eraseWithUsers(Operation* acquire) {
  for (Operation* user : llvm::make_early_inc_range(acquire->getUsers()))
    user->erase();
  acquire->erase();
}

/// `wait` is null for a sum in a buffer of the user's.
void keepInDst(ReserveOp reserve, WaitOp wait) {
  const auto pushes = llvm::filter_to_vector(reserve->getUsers(), llvm::IsaPred<PushOp>);
  if (pushes.size() != 1 || pushes[0]->getBlock() != reserve->getBlock())
    return;
  const auto push = cast<PushOp>(pushes[0]);
  const SmallVector<TileStoreOp> stores = matchSum(reserve, push);
  if (stores.empty())
    return;
  Operation* needed = neededInSlot(reserve, stores, push);
  for (TileStoreOp store : stores) {
    if (auto product = store.getTile().getDefiningOp<TileMatmulOp>())
      product.getAddendMutable().assign(createHeld(cast<ComputeOp>(store->getParentOp())));
    holdInstead(store);
  }
  if (!wait || !forwardToReader(push, wait)) {
    packAfterLoop(reserve, push, needed);
    return;
  }
  BufferOp buffer = bufferOf(reserve);
  eraseWithUsers(reserve);
  eraseWithUsers(wait);
  buffer.erase();
}

struct KeepSumsInDst : impl::KeepSumsInDstBase<KeepSumsInDst> {
  void runOnOperation() override {
    DenseMap<Attribute, WaitOp> waits;
    for (WaitOp wait : collect<WaitOp>(getOperation()))
      waits[wait.getBufferAttr()] = wait;
    for (ReserveOp reserve : collect<ReserveOp>(getOperation())) {
      BufferOp buffer = bufferOf(reserve);
      const bool oneMatrix = llvm::product_of(buffer.getType().getShape().drop_back(2)) == 1;
      if (oneMatrix && buffer.getType().getTiles() <= computeConfigOf(reserve).dstCapacity())
        keepInDst(reserve, buffer.getCarried() ? waits.lookup(reserve.getBufferAttr()) : nullptr);
    }
  }
};

} // namespace
} // namespace tw::ttl
