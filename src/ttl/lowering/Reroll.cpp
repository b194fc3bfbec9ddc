#include "ttl/lowering/Reroll.h"

#include "ttl/lowering/KernelBuilder.h"

namespace tw::ttl {
namespace {

using namespace mlir;

constexpr size_t kLeastIterations = 3;
/// A statement may come several times in one iteration, so a few of its next places are tried.
constexpr size_t kPeriodsTried = 16;

std::optional<int64_t> constantOf(Value value) {
  APInt number;
  if (value.getType().isInteger(32) && matchPattern(value, m_ConstantInt(&number)))
    return number.getSExtValue();
  return std::nullopt;
}

/// Each op of the statements, and those within them, in the order of the text.
SmallVector<Operation*> flattened(ArrayRef<Operation*> statements) {
  SmallVector<Operation*> ops;
  for (Operation* statement : statements)
    statement->walk<WalkOrder::PreOrder>([&](Operation* op) { ops.push_back(op); });
  return ops;
}

/// Equal for statements that may be the same one in two iterations.
llvm::hash_code shapeOf(Operation* statement) {
  llvm::hash_code shape = 0;
  for (Operation* op : flattened(statement)) {
    const SourceLocation source = sourceOf(op->getLoc());
    shape = llvm::hash_combine(shape, op->getName(), op->getAttrDictionary(), source.line,
                               source.column);
  }
  return shape;
}

/// Whether it could be the body of a loop: nothing that it defines or opens outlives it.
bool isSelfContained(ArrayRef<Operation*> statements) {
  int64_t openSignposts = 0;
  return llvm::all_of(statements,
                      [&](Operation* op) {
                        openSignposts += isa<SignpostOp>(op) - isa<EndSignpostOp>(op);
                        return openSignposts >= 0 &&
                               llvm::none_of(op->getUsers(), [&](Operation* user) {
                                 return statements.back()->isBeforeInBlock(
                                     op->getBlock()->findAncestorOpInBlock(*user));
                               });
                      }) &&
         openSignposts == 0;
}

bool isIterationOf(ArrayRef<Operation*> first, ArrayRef<Operation*> other) {
  IRMapping same;
  const auto matches = [&](Operation* a, Operation* b) {
    if (a->getName() != b->getName() || a->getAttrDictionary() != b->getAttrDictionary() ||
        a->getResultTypes() != b->getResultTypes() || a->getNumOperands() != b->getNumOperands())
      return false;
    same.map(a->getResults(), b->getResults());
    for (auto [mine, theirs] : llvm::zip(a->getRegions(), b->getRegions()))
      if (!mine.empty() && !theirs.empty())
        same.map(mine.getArguments(), theirs.getArguments());
    // The user's C++ may take a constant otherwise than a variable.
    return llvm::equal(a->getOperands(), b->getOperands(), [&](Value x, Value y) {
      return same.lookupOrDefault(x) == y || (constantOf(x) && constantOf(y) && !isa<CallOp>(a));
    });
  };
  return llvm::equal(flattened(first), flattened(other), matches) && isSelfContained(other);
}

/// `run` is whole iterations of `period` statements.
void makeLoop(func::FuncOp kernel, ArrayRef<Operation*> run, size_t period) {
  SmallVector<SmallVector<Operation*>> iterations;
  for (size_t first = 0; first < run.size(); first += period)
    iterations.push_back(flattened(run.slice(first, period)));

  KernelBuilder b(kernel);
  b.moveTo(run.front());
  b.loop("turn", static_cast<int64_t>(iterations.size()), 1, [&](Value turn) {
    for (auto [position, op] : llvm::enumerate(iterations.front())) {
      for (OpOperand& operand : op->getOpOperands()) {
        if (!constantOf(operand.get()))
          continue;
        const auto column = llvm::map_to_vector(iterations, [&](ArrayRef<Operation*> ops) {
          return *constantOf(ops[position]->getOperand(operand.getOperandNumber()));
        });
        const int64_t step = column[1] - column[0];
        const bool isLinear = llvm::all_of(llvm::seq(column.size()), [&](size_t i) {
          return column[i] == column[0] + step * static_cast<int64_t>(i);
        });
        if (!isLinear || !llvm::isInt<32>(column.back() - column[0]))
          operand.set(LookupOp::create(b, b.getI32Type(), column, turn, "by_turn"));
        else if (step != 0)
          operand.set(b.add(b.times(turn, step), column[0]));
      }
    }
    for (Operation* statement : run.take_front(period))
      statement->moveBefore(b.getInsertionBlock()->getTerminator());
  });
  for (Operation* statement : llvm::reverse(run.drop_front(period)))
    statement->erase();
}

void rerollBlock(func::FuncOp kernel, Block& block) {
  const SmallVector<Operation*> statements =
      llvm::filter_to_vector(llvm::make_pointer_range(block.without_terminator()),
                             [](Operation* op) { return !isa<arith::ConstantOp>(op); });
  const SmallVector<llvm::hash_code> shapes = llvm::map_to_vector(statements, shapeOf);
  // For each statement, the next of its shape.
  std::vector<size_t> next(statements.size());
  DenseMap<llvm::hash_code, size_t> latest;
  for (size_t i = statements.size(); i-- > 0;)
    next[i] = std::exchange(latest.try_emplace(shapes[i], statements.size()).first->second, i);

  const auto iterationsAt = [&](size_t start, size_t period) {
    const auto slice = [&](const auto& all, size_t n) {
      return ArrayRef(all).slice(start + n * period, period);
    };
    size_t count = 1;
    while (start + (count + 1) * period <= statements.size() &&
           slice(shapes, 0) == slice(shapes, count) &&
           (count > 1 || isSelfContained(slice(statements, 0))) &&
           isIterationOf(slice(statements, 0), slice(statements, count)))
      ++count;
    return count;
  };
  for (size_t start = 0; start < statements.size();) {
    size_t period = 0;
    size_t length = 0;
    for (size_t other = next[start], tried = 0; other < statements.size() && tried < kPeriodsTried;
         other = next[other], ++tried) {
      const size_t count = iterationsAt(start, other - start);
      if (count >= kLeastIterations && count * (other - start) > length) {
        period = other - start;
        length = count * period;
      }
    }
    if (length != 0)
      makeLoop(kernel, ArrayRef(statements).slice(start, length), period);
    start += std::max<size_t>(length, 1);
  }
}

} // namespace

void reroll(func::FuncOp kernel) {
  // Outer blocks first, so that what is repeated within an iteration is met only once.
  kernel.walk<WalkOrder::PreOrder>([&](Block* block) { rerollBlock(kernel, *block); });
}

} // namespace tw::ttl
