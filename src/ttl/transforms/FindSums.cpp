// FindSums: marks the sums that loops build, so that later passes keep them in 32 bits.
//
//   scf.for iter_args(%sum = %init) {             scf.for iter_args(%sum = %init) {
//     %next = ttl.apply "add"(%sum, %x)     =>      %next = ttl.apply "add"(%sum, %x) {ttl.sum}
//
// In bfloat16, 256 + 1 is 256, so a long sum stops growing. A sum is a value that goes round a loop
// through an addition or a subtraction, whatever else is done to it on the way, or a reserved block
// that a loop adds to. A loop that the front end has unrolled shows as an addition that takes an
// earlier result of the same place in the source.

#include "ttl/transforms/Staging.h"

namespace tw::ttl {

#define GEN_PASS_DEF_FINDSUMS
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

LocationAttr placeOf(Operation* op) { return unnamed(op->getLoc()); }

bool adds(Operation* op) {
  auto apply = dyn_cast_if_present<ApplyOp>(op);
  return apply && llvm::is_contained<ArrayRef<StringRef>>(
                      {"add", "sub", "add_scalar", "sub_scalar"}, apply.getFunction());
}

/// The values of which this one is made, by rearranging or element by element, without a typecast.
SmallVector<Value> sourcesOf(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = cast<scf::ForOp>(argument.getOwner()->getParentOp());
    return {loop.getTiedLoopInit(argument)->get(), loop.getTiedLoopYieldedValue(argument)->get()};
  }
  Operation* op = value.getDefiningOp();
  if (auto convert = dyn_cast<ConvertOp>(op);
      isa<ApplyOp>(op) || rearranges(op) || (convert && !convert.getRounds()))
    return llvm::filter_to_vector(ValueRange(op->getOperands()), isBlock);
  return yieldedFor(value);
}

/// All that `start` is made of, within `scope`.
llvm::SetVector<Value> madeOf(Value start, Operation* scope) {
  llvm::SetVector<Value> found;
  found.insert(start);
  for (size_t next = 0; next < found.size(); ++next)
    for (Value source : sourcesOf(found[next]))
      if (scope->isAncestor(source.getParentBlock()->getParentOp()))
        found.insert(source);
  return found;
}

void findCarried(scf::ForOp loop, llvm::SetVector<Operation*>& sums) {
  for (const BlockArgument carried : llvm::make_filter_range(loop.getRegionIterArgs(), isBlock)) {
    const llvm::SetVector<Value> earlier = madeOf(carried, loop);
    llvm::SetVector<Value> cycle;
    cycle.insert(carried);
    for (size_t size = 0; size != cycle.size();) {
      size = cycle.size();
      for (const Value value : llvm::reverse(earlier))
        if (llvm::any_of(sourcesOf(value), [&](Value source) { return cycle.contains(source); }))
          cycle.insert(value);
    }
    if (llvm::any_of(cycle, [](Value value) { return adds(value.getDefiningOp()); }))
      for (const Value value : cycle)
        if (Operation* op = value.getDefiningOp(); op && isExpression(op))
          sums.insert(op);
  }
}

void findUnrolled(func::FuncOp kernel, llvm::SetVector<Operation*>& sums) {
  DenseMap<Value, SmallPtrSet<Attribute, 2>> additionsBehind;
  SmallPtrSet<Attribute, 2> repeated;
  kernel.walk([&](Operation* op) {
    for (const Value result : llvm::make_filter_range(op->getResults(), isBlock)) {
      SmallPtrSet<Attribute, 2> places;
      for (const Value source : sourcesOf(result))
        places.insert_range(additionsBehind[source]);
      const Attribute place = placeOf(op);
      if ((adds(op) || (rearranges(op) && !places.empty())) && !isa<UnknownLoc>(place) &&
          !places.insert(place).second)
        repeated.insert(place);
      additionsBehind[result] = std::move(places);
    }
  });
  const auto isRepeated = [&](Attribute place) { return repeated.contains(place); };
  kernel.walk([&](Operation* op) {
    if (rearranges(op)
            ? isRepeated(placeOf(op))
            : isa<ApplyOp>(op) && llvm::any_of(additionsBehind[op->getResult(0)], isRepeated))
      sums.insert(op);
  });
}

void findReserved(ReserveOp reserve, llvm::SetVector<Operation*>& sums) {
  SmallPtrSet<Attribute, 2> places;
  for (Operation* user : reserve->getUsers()) {
    auto store = dyn_cast<StoreOp>(user);
    if (!store || !store.getAccumulate())
      continue;
    auto loop = store->getParentOfType<scf::ForOp>();
    if ((loop && !loop->isAncestor(reserve)) || !places.insert(placeOf(store)).second)
      sums.insert(store);
  }
}

struct FindSums : impl::FindSumsBase<FindSums> {
  using FindSumsBase::FindSumsBase;

  void runOnOperation() override {
    const UnitAttr mark = UnitAttr::get(&getContext());
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      llvm::SetVector<Operation*> sums;
      for (const scf::ForOp loop : collect<scf::ForOp>(kernel))
        findCarried(loop, sums);
      findUnrolled(kernel, sums);
      for (const ReserveOp reserve : collect<ReserveOp>(kernel))
        findReserved(reserve, sums);

      for (Operation* op : sums) {
        auto value = cast<BlockType>(op->getOperand(0).getType());
        if (isInteger(value.getFormat()))
          continue;
        op->setAttr(attr::kSum, mark);
        if (!kernel->hasAttr(attr::kSum) && (adds(op) || isa<StoreOp>(op)))
          kernel->setAttr(attr::kSum, placeOf(op));
      }
      if (narrow)
        kernel->setAttr(attr::kNarrowSums, mark);
    });
  }
};

} // namespace
} // namespace tw::ttl
