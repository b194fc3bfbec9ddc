// CheckNeverPopped: finds the buffers that fill up because their blocks are copied out while they
// are reserved, and then pushed to nobody.
//
// Such a buffer is valid as long as no node reserves more blocks than it has. So the pass runs the
// kernel's integer arithmetic for each node, and counts the reserves that are sure to happen. What
// depends on data is left to the run, where it ends as a deadlock.

#include "support/Checks.h"
#include "support/Text.h"
#include "ttl/ir/Barriers.h"
#include "ttl/transforms/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_CHECKNEVERPOPPED
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

class ReserveCounter {
public:
  explicit ReserveCounter(BufferOp buffer) : buffer(buffer) {}

  bool overfills(func::FuncOp kernel, std::array<int64_t, 2> coordinates) {
    node = coordinates;
    reserves = 0;
    run(kernel.front());
    return reserves > buffer.getBlocks();
  }

private:
  static constexpr int64_t kMostSteps = 500'000;

  bool isDone() { return reserves > buffer.getBlocks() || steps > kMostSteps; }

  std::optional<int64_t> numberOf(Value value) const {
    const auto known = dyn_cast_if_present<IntegerAttr>(values.lookup(value));
    return known ? std::optional(known.getValue().getSExtValue()) : std::nullopt;
  }

  void set(Value value, int64_t number) {
    values[value] = IntegerAttr::get(value.getType(), number);
  }

  SmallVector<Attribute> known(ValueRange range) const {
    return llvm::map_to_vector(range, [&](Value value) { return values.lookup(value); });
  }

  /// Those beyond `from` become unknown.
  void assign(ValueRange to, ArrayRef<Attribute> from) {
    for (auto [index, value] : llvm::enumerate(to))
      values[value] = index < from.size() ? from[index] : Attribute();
  }

  /// Returns what the block yields.
  SmallVector<Attribute> run(Block& block) {
    for (Operation& op : block.without_terminator()) {
      if (++steps, isDone())
        return {};
      assign(op.getResults(), {});
      run(&op);
    }
    return known(block.getTerminator()->getOperands());
  }

  void run(Operation* source) {
    TypeSwitch<Operation*>(source)
        .Case([&](ReserveOp op) { reserves += op.getBuffer() == buffer.getSymName(); })
        .Case([&](NodeOp op) { set(op, node[op.getAxis()]); })
        .Case([&](LookupOp op) {
          if (const auto index = numberOf(op.getIndex());
              index && uint64_t(*index) < op.getTable().size())
            set(op, op.getTable()[*index]);
        })
        .Case([&](scf::IfOp op) {
          if (const auto holds = numberOf(op.getCondition());
              holds && (*holds != 0 || op.elseBlock()))
            assign(op.getResults(), run(*holds != 0 ? *op.thenBlock() : *op.elseBlock()));
        })
        .Case([&](scf::ForOp op) { runLoop(op); })
        .Default([&](Operation* op) {
          const SmallVector<Attribute> operands = known(op->getOperands());
          SmallVector<OpFoldResult> results;
          if (!isa_and_present<arith::ArithDialect>(op->getDialect()) ||
              llvm::is_contained(operands, Attribute()) || failed(op->fold(operands, results)))
            return;
          for (auto [value, result] : llvm::zip(op->getResults(), results))
            values[value] =
                isa<Value>(result) ? values.lookup(cast<Value>(result)) : cast<Attribute>(result);
        });
  }

  void runLoop(scf::ForOp loop) {
    const auto first = numberOf(loop.getLowerBound());
    const auto end = numberOf(loop.getUpperBound());
    const auto step = numberOf(loop.getStep());
    if (!first || !end || !step || *step <= 0)
      return;
    SmallVector<Attribute> carried = known(loop.getInitArgs());
    for (int64_t index = *first; index < *end && (++steps, !isDone()); index += *step) {
      set(loop.getInductionVar(), index);
      assign(loop.getRegionIterArgs(), carried);
      carried = run(*loop.getBody());
      for (ExitIfOp exit : loop.getOps<ExitIfOp>())
        if (const auto exits = numberOf(exit.getCondition()); exits != 0)
          return assign(loop.getResults(), exits ? ArrayRef(carried) : ArrayRef<Attribute>());
    }
    assign(loop.getResults(), carried);
  }

  BufferOp buffer;
  std::array<int64_t, 2> node = {};
  uint64_t reserves = 0;
  int64_t steps = 0; ///< For all nodes together.
  DenseMap<Value, Attribute> values;
};

/// The first copy out of a reserved block of each buffer that nothing can pop.
llvm::MapVector<Operation*, Operation*> copiesFromUnpopped(ModuleOp module) {
  llvm::MapVector<Operation*, Operation*> copies;
  for (Operation* op : collectAny<CopyOp, SendOp, LocalCopyOp>(module))
    if (op->getOperand(0).getDefiningOp<ReserveOp>() &&
        (!isa<CopyOp>(op) || cast<CopyOp>(op).getWrites()))
      copies.try_emplace(bufferOf(op->getOperand(0)), op);
  if (copies.empty())
    return copies;
  for (WaitOp wait : collect<WaitOp>(module))
    copies.erase(bufferOf(wait));
  for (CallOp call : collect<CallOp>(module))
    copies.remove_if([&](const auto& entry) { return mayUse(call, cast<BufferOp>(entry.first)); });
  for (BarrierOp barrier : collect<BarrierOp>(module))
    copies.remove_if([&](const auto& entry) {
      return barrier.getDiscards() || empties(barrier, cast<BufferOp>(entry.first));
    });
  return copies;
}

void report(BufferOp buffer, Operation* copy, std::array<int64_t, 2> node) {
  const std::string name = buffer.getSymName().str();
  InFlightDiagnostic finding = emitWarning(copy->getLoc());
  finding << "this copies out of a reserved block of '" << name
          << "', and nothing pops that buffer: on node " << shapeText(node) << " it is full after "
          << counted(buffer.getBlocks(), "block") << ", and the next reserve() waits for ever";
  finding.attachNote(copy->getOperand(0).getLoc()) << "the block is reserved here";
  attachHint(finding) << "push the block, and copy it out of " << name << ".wait()";
  attachCheck(finding, info(Check::NeverPopped).name);
}

struct CheckNeverPopped : impl::CheckNeverPoppedBase<CheckNeverPopped> {
  void runOnOperation() override {
    const auto grid = getOperation()->getAttrOfType<DenseI64ArrayAttr>(attr::kGrid);
    const int64_t columns = grid && grid.size() == 2 ? grid[0] : 1;
    const int64_t rows = grid && grid.size() == 2 ? grid[1] : 1;
    for (auto [op, copy] : copiesFromUnpopped(getOperation())) {
      ReserveCounter counter(cast<BufferOp>(op));
      for (int64_t number = 0; number < columns * rows; ++number) {
        const std::array node = {number % columns, number / columns};
        if (counter.overfills(copy->getParentOfType<func::FuncOp>(), node)) {
          report(cast<BufferOp>(op), copy, node);
          break;
        }
      }
    }
  }
};

} // namespace
} // namespace tw::ttl
