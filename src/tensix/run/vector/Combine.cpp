// The rewrites of Tenstorrent's compiler that show in the bits of a result.
//
//   p = a * b; r = p + c     =>   r = multiply-add(a, b, c)
//
// That needs `p` to have no other use, and the same lanes to be enabled at both. Of two products,
// the left is fused. Blackhole's instructions can negate their operands, so there `c - a * b` is
// fused too, and `-(a + b)` becomes `-a + -b`, whose zero has the other sign. A product with a
// literal 1 or -1 is no multiplication at all, and so flushes nothing.

#include "tensix/run/vector/Trace.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tw::tensix {
namespace {

using enum abi::VectorOp;

constexpr uint8_t kNegatesProduct = 1;
constexpr uint8_t kNegatesBoth = 3;

class Combiner {
public:
  Combiner(Trace& trace, Arithmetic chip)
      : trace(trace), negatesOperands(chip == Arithmetic::Blackhole), uses(countUses(trace)),
        standIns(trace.size()) {
    std::iota(standIns.begin(), standIns.end(), 0);
  }

  void run() {
    for (current = 1; current < trace.size(); ++current) {
      for (TraceId& operand : node().in)
        operand = standIns[operand];
      if (uses[current] == 0 || !node().has(TraceNode::Written))
        continue;
      if (node().op == Multiply)
        visitProduct();
      if (node().op == Negate)
        visitNegation();
      else if (node().op == Add)
        visitSum();
    }
  }

private:
  TraceNode& node() { return trace[current]; }

  bool isNear(TraceId id, abi::VectorOp op) {
    return trace[id].op == op && trace[id].has(TraceNode::Written) &&
           trace[id].stretch == node().stretch;
  }
  bool canAbsorb(TraceId id, abi::VectorOp op) { return isNear(id, op) && uses[id] == 1; }
  bool hasHalf(TraceId id) const {
    return std::ranges::any_of(trace[id].in, [&](TraceId operand) {
      return trace[trace[operand].op == Negate ? trace[operand].in[0] : operand].has(
          TraceNode::Half);
    });
  }

  void release(TraceId id) {
    if (id != 0 && --uses[id] == 0 && trace[id].has(TraceNode::Written))
      for (const TraceId operand : trace[id].in)
        --uses[operand];
  }

  void rewrite(abi::VectorOp op, uint8_t mode, std::array<TraceId, 3> operands) {
    for (const TraceId operand : operands)
      ++uses[operand];
    for (const TraceId old : std::exchange(node().in, operands))
      release(old);
    node().op = op;
    node().mode = mode;
  }

  void replaceBy(TraceId other) {
    standIns[current] = other;
    uses[other] += uses[current];
    rewrite(Copy, 0, {});
  }

  void visitProduct() {
    for (const size_t side : {1, 0}) {
      const TraceNode& factor = trace[node().in[side]];
      if (factor.isLiteral(kFloatOne))
        return replaceBy(node().in[1 - side]);
      if (factor.isLiteral(kFloatMinusOne))
        return rewrite(Negate, 0, {node().in[1 - side]});
    }
    for (const size_t side : {0, 1}) {
      auto factors = node().in;
      if (!negatesOperands || !canAbsorb(factors[side], Negate))
        continue;
      factors[side] = trace[factors[side]].in[0];
      rewrite(Multiply, node().mode ^ kNegatesProduct, factors);
    }
  }

  void visitNegation() {
    const TraceId id = node().in[0];
    const TraceNode operand = trace[id];
    if (isNear(id, Negate)) {
      replaceBy(operand.in[0]);
    } else if (operand.isLiteral(kFloatOne) || operand.isLiteral(kFloatMinusOne)) {
      release(id);
      node() = operand;
      node().immediate ^= kFloatOne ^ kFloatMinusOne;
    } else if (negatesOperands) {
      // The instructions that hold a constant have no bits for a negation.
      if (canAbsorb(id, Multiply) && !hasHalf(id))
        rewrite(Multiply, operand.mode ^ kNegatesProduct, operand.in);
      else if (canAbsorb(id, MultiplyAdd) || (canAbsorb(id, Add) && !hasHalf(id)))
        rewrite(operand.op, operand.mode ^ kNegatesBoth, operand.in);
    }
  }

  /// The first term of a sum is the one that the chip multiplies by 1.
  void swapTerms() {
    std::swap(node().in[0], node().in[1]);
    node().mode = node().mode >> 1 | (node().mode & 1) << 1;
  }

  /// These two put the term that they absorb first.
  bool absorbNegation(size_t side) {
    if (!canAbsorb(node().in[side], Negate))
      return false;
    if (side == 1)
      swapTerms();
    rewrite(Add, node().mode ^ kNegatesProduct, {trace[node().in[0]].in[0], node().in[1]});
    return true;
  }

  bool absorbProduct(size_t side) {
    if (!canAbsorb(node().in[side], Multiply) ||
        (node().has(TraceNode::Sparing) && (hasHalf(current) || hasHalf(node().in[side]))))
      return false;
    if (side == 1)
      swapTerms();
    const TraceNode& product = trace[node().in[0]];
    rewrite(MultiplyAdd, node().mode ^ product.mode, {product.in[0], product.in[1], node().in[1]});
    return true;
  }

  void visitSum() {
    if (negatesOperands) {
      absorbNegation(0);
      absorbNegation(1);
    }
    if (absorbProduct(0) || absorbProduct(1))
      return;
    // Wormhole can multiply one term by -1.
    if (!negatesOperands && !absorbNegation(0))
      absorbNegation(1);
    if (trace[node().in[1]].has(TraceNode::Half))
      swapTerms();
  }

  Trace& trace;
  const bool negatesOperands;
  std::vector<uint32_t> uses;
  std::vector<TraceId> standIns;
  TraceId current = 0;
};

} // namespace

std::vector<uint32_t> countUses(const Trace& trace) {
  std::vector<uint32_t> uses(trace.size());
  for (TraceId id = trace.size() - 1; id != 0; --id) {
    const TraceNode& node = trace[id];
    uses[id] += node.op == Store || node.op == Keep || node.op == Idle;
    if (uses[id] != 0)
      for (const TraceId operand : node.in)
        ++uses[operand];
  }
  return uses;
}

void combine(Trace& trace, Arithmetic chip) { Combiner(trace, chip).run(); }

} // namespace tw::tensix
