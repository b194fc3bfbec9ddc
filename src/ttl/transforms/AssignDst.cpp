// AssignDst: gives each tile of a program a slot of DST, by the plan that DstPlan.h makes.
//
//   %x = ttl.tile_apply "add"(...)         %x = ttl.tile_apply "add"(...) {dst = 0}
//   %s = ttl.tile_apply "sigmoid"(%x)  =>  %c = ttl.tile_copy %x {dst = 1}
//   %r = ttl.tile_apply "mul"(%x, %s)      %s = ttl.tile_apply "sigmoid"(%c) {dst = 1}
//                                          %r = ttl.tile_apply "mul"(%x, %s) {dst = 0}
//
// An op that works in place gets a copy of an operand that is needed later, and one that adds to
// its slot gets a slot that the section has not written. A program that needs more than DST has
// becomes several sections, which pass tiles on through spills at DST's own width, so splitting
// changes no result.

#include "ttl/transforms/AssignDst.h"

namespace tw::ttl {

#define GEN_PASS_DEF_ASSIGNDST
#include <TransformsPasses.h.inc>

using namespace mlir;

namespace {

bool isTile(Value value) { return isa<TileType>(value.getType()); }

DstNode::Kind kindOf(Operation* op) {
  using Kind = DstNode::Kind;
  const auto tiles = llvm::count_if(op->getOperands(), isTile);
  if (isa<TileHeldOp>(op))
    return Kind::Resident;
  if (tiles != 0)
    return tiles == 1 ? Kind::InPlace : Kind::OutOfPlace;
  return isa<TileFpuOp, TileMatmulOp, TileReduceOp>(op) ? Kind::Fresh : Kind::Leaf;
}

class PlanWriter {
public:
  explicit PlanWriter(Block& original)
      : ops(llvm::to_vector(llvm::make_pointer_range(original))), builder(ops[0]->getContext()) {}

  void write(const DstPlan& plan, ComputeOp compute) {
    for (auto [steps, section] : llvm::zip(plan.sections, compute.getSections())) {
      builder.createBlock(&section);
      for (const DstStep& step : steps)
        write(step);
    }
    builder.clone(*ops.back())->setOperand(0, slots[plan.resultSlot]);
  }

private:
  void write(const DstStep& step) {
    Operation* source = ops[step.node];
    const Location at = source->getLoc();
    const Type tile = builder.getType<TileType>();
    const IntegerAttr slot = builder.getI64IntegerAttr(step.slot);
    Value result;
    switch (step.kind) {
    case DstStep::Kind::Spill:
      TileSpillOp::create(builder, at, slots[step.slot], step.page);
      return;
    case DstStep::Kind::Copy:
      result = TileCopyOp::create(builder, at, tile, slots[step.operands[0]], slot);
      break;
    case DstStep::Kind::Reload:
      result = TileReloadOp::create(builder, at, tile, step.page, slot);
      break;
    case DstStep::Kind::Run: {
      Operation* op = builder.clone(*source);
      op->setAttr("dst", slot);
      auto next = step.operands.begin();
      for (OpOperand& operand : op->getOpOperands())
        if (isTile(operand.get()))
          operand.set(slots[*next++]);
      result = op->getResult(0);
      break;
    }
    }
    if (source->hasAttr(attr::kIntegers))
      result.getDefiningOp()->setAttr(attr::kIntegers, builder.getUnitAttr());
    slots[step.slot] = result;
  }

  SmallVector<Operation*> ops;
  OpBuilder builder;
  DenseMap<uint32_t, Value> slots;
};

struct AssignDst : impl::AssignDstBase<AssignDst> {
  using AssignDstBase::AssignDstBase;

  LogicalResult assign(ComputeOp compute) {
    Block& body = compute.getSections()[0].front();
    Operation* result = body.back().getPrevNode();
    if (compute.getSections().size() != 1 || body.back().getOperand(0).getDefiningOp() != result ||
        !llvm::all_of(llvm::drop_end(body), [](Operation& op) { return op.getNumResults() == 1; }))
      return compute.emitError("a program must be one section that ends by storing its last tile");

    const uint32_t available = computeConfigOf(compute).dstCapacity();
    const uint32_t slots = capacity == 0 ? available : std::min<uint32_t>(capacity, available);
    const bool held = isa<TileHeldOp>(body.front());
    const std::optional<DstPlan> plan =
        planDst(describeNodes(body), slots, separateOutputRegion && !held);
    if (!plan)
      return compute.emitError("one operation alone needs more than the ")
             << slots << " slots of DST";

    OpBuilder builder(compute);
    auto assigned = ComputeOp::create(builder, compute.getLoc(), compute.getShape(),
                                      builder.getI64IntegerAttr(plan->footprint), nullptr, nullptr,
                                      plan->sections.size());
    PlanWriter(body).write(*plan, assigned);
    compute.erase();
    return success();
  }

  void runOnOperation() override {
    for (ComputeOp compute : collect<ComputeOp>(getOperation()))
      if (!compute.getFootprint() && failed(assign(compute)))
        return signalPassFailure();
  }
};

} // namespace

std::vector<DstNode> describeNodes(Block& section) {
  std::vector<DstNode> nodes;
  DenseMap<Operation*, uint32_t> numbers;
  for (Operation& op : llvm::drop_end(section)) {
    // A program that only passes the held tile on has no other result than that.
    if (op.use_empty() && op.getNextNode() == &section.back())
      break;
    numbers[&op] = nodes.size();
    DstNode& node = nodes.emplace_back(kindOf(&op));
    for (const Value operand : op.getOperands())
      if (isTile(operand))
        node.operands.push_back(numbers.at(operand.getDefiningOp()));
  }
  return nodes;
}

} // namespace tw::ttl
