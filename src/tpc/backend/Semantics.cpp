#include "tpc/backend/Semantics.h"

#include <algorithm>

namespace tw::tpc::mir {
namespace {

bool movesWholeRegister(const Instr& instr) {
  if (instr.isPredicated() || instr.results() != 1)
    return false;
  if (instr.dest.kind == Kind::I)
    return instr.get(Switch::Dims) == kAllDims;
  return instr.op == Op::Mov;
}

/// Whether `x` and `y` are always at least `width` apart. With `acrossIterations`, `y` belongs to
/// any later iteration.
bool apart(const Coordinate& x, const Coordinate& y, int64_t width, bool acrossIterations) {
  if (x.base != y.base)
    return false;
  int64_t gap = static_cast<int32_t>(y.offset - x.offset);
  if (!acrossIterations)
    return std::abs(gap) >= width;
  if (!x.step || x.step != y.step)
    return false;
  int64_t step = static_cast<int32_t>(*x.step);
  if (step < 0) {
    step = -step;
    gap = -gap;
  }
  if (step == 0)
    return std::abs(gap) >= width;
  // The gap grows by `step` each time: find the first iteration in which it exceeds -width.
  const int64_t iterations = std::max<int64_t>(1, (-width - gap) / step + 1);
  return gap + iterations * step >= width;
}

bool mayOverlap(const Instr& first, const Instr& second, Space space, bool acrossIterations) {
  const Access &x = first.access, &y = second.access;
  if (x.object != y.object) {
    if (spillSlotOf(first) || spillSlotOf(second))
      return false;
    if (x.object != kAnyObject && y.object != kAnyObject)
      return false;
  }
  if (!x.at || !y.at)
    return true;
  if (space != Space::Tensor)
    return !apart((*x.at)[0], (*y.at)[0], space == Space::Vector ? kVectorBytes : kWordBytes,
                  acrossIterations);
  if (x.object == kAnyObject || y.object == kAnyObject)
    return true;
  const auto elements = [](const Instr& instr) {
    const bool isVector = isTensorLoad(instr.op) || isTensorStore(instr.op);
    return isVector ? kVectorBytes / std::max<unsigned>(1, instr.access.elementBytes) : 1;
  };
  for (unsigned dim = 0; dim < kDims; ++dim)
    if (apart((*x.at)[dim], (*y.at)[dim],
              dim == 0 ? std::max(elements(first), elements(second)) : 1, acrossIterations))
      return false;
  return true;
}

} // namespace

bool isCopy(const Instr& instr) {
  return instr.op == Op::Mov && instr.a.kind == instr.dest.kind && movesWholeRegister(instr) &&
         laneBytes(instr.type) == (instr.type == Type::Bool ? 1 : kWordBytes);
}

bool isConstant(const Instr& instr) {
  constexpr uint8_t kEverySection = 8;
  return (instr.op == Op::Mov || instr.op == Op::SetIndx) && instr.a.isImm() && !isGather(instr) &&
         movesWholeRegister(instr) &&
         (instr.dest.kind != Kind::VP || instr.get(Switch::Flavor) == kEverySection);
}

bool isScalar(const Instr& instr, Op op) {
  return instr.op == op && instr.a.kind == Kind::S && !instr.isPredicated() &&
         (instr.type == Type::I32 || instr.type == Type::U32) && instr.results() == 1 &&
         instr.switches == decltype(instr.switches){};
}

Footprint footprint(Machine& machine, const Instr& instr) {
  Footprint touches;
  const Op op = instr.op;
  if (isGather(instr))
    return touches;
  touches.isBarrier = instr.access.isVolatile || is(op, OpClass::Cache) || op == Op::Dbg ||
                      op == Op::Event || op == Op::StTnsrSqueeze || instr.has(Switch::Exclusive);
  if (instr.has(Switch::Mmio)) {
    touches.readsConfiguration = true;
    touches.writes = touches.writesConfiguration = op == Op::StL;
    touches.isBarrier |= touches.writes;
    return touches;
  }
  touches.writes = isStore(op);
  if (is(op, OpClass::Tensor) || is(op, OpClass::Direct) || op == Op::LdG || op == Op::StG ||
      op == Op::Prefetch)
    touches.space = Space::Tensor;
  else if (op == Op::LdL || op == Op::StL)
    touches.space = Space::Scalar;
  else if (isLocalVectorLoad(op) || isLocalVectorStore(op))
    touches.space = Space::Vector;

  const Shape& shape = machine.shape(instr);
  touches.readsConfiguration = op == Op::GenAddr || isLookup(op) || shape.usesRounding ||
                               instr.type == Type::F8_143 || instr.targetType() == Type::F8_143;
  if (shape.usesLfsr) {
    // An instruction that uses both the LFSR and memory is rare, so it is simply made a barrier.
    touches.isBarrier |= touches.space != Space::None;
    touches.space = Space::Lfsr;
    touches.writes = true;
  }
  return touches;
}

bool isRemovable(Machine& machine, const Instr& instr) {
  const Footprint touches = footprint(machine, instr);
  return instr.results() != 0 && !touches.isBarrier && !touches.writes;
}

bool isPure(Machine& machine, const Function& function, const Instr& instr) {
  const Footprint touches = footprint(machine, instr);
  return instr.results() != 0 && !touches.isBarrier && touches.space == Space::None &&
         !(touches.readsConfiguration && function.writesConfiguration);
}

bool isSpeculable(Machine& machine, const Instr& instr) {
  if (!isRemovable(machine, instr))
    return false;
  // A vector load outside its tensor returns the padding value. It is not known what a scalar load
  // returns there, or what a lookup returns beyond its table.
  if (isTensorLoad(instr.op))
    return instr.b.isImm() && !instr.e.present();
  if (instr.op == Op::LdL || isLocalVectorLoad(instr.op))
    return instr.a.isImm();
  if (instr.op == Op::GenAddr)
    return instr.b.isImm();
  return !isLoad(instr.op);
}

bool mustFollow(const Instr& first, const Footprint& x, const Instr& second, const Footprint& y,
                bool acrossIterations) {
  if ((x.writesConfiguration && y.any()) || (y.writesConfiguration && x.any()))
    return true;
  if (x.isBarrier || y.isBarrier)
    return (x.isBarrier || x.space != Space::None) && (y.isBarrier || y.space != Space::None);
  if (x.space != y.space || x.space == Space::None || (!x.writes && !y.writes))
    return false;
  // Two tensor parameters may be one array, so a store waits for every access before it.
  if (x.space == Space::Lfsr || (x.space == Space::Tensor && y.writes))
    return true;
  return mayOverlap(first, second, x.space, acrossIterations);
}

} // namespace tw::tpc::mir
