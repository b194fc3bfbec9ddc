// The enabled lanes, and the stack on which conditions save them.

#include "tensix/run/vector/VectorUnit.h"

#include <ranges>

namespace tw::tensix {

bool Conditions::isWithin(TraceId outer) const {
  for (const TraceId each : masks | std::views::reverse)
    if (each == outer || each == 0)
      return each == outer;
  return false;
}

void Conditions::settle(bool innerWasLast) {
  if (levels.empty())
    return;
  Level& level = levels.back();
  level.entries =
      std::max(level.entries, innerWasLast ? level.entriesIfLast : level.entriesOtherwise);
  level.entriesIfLast = level.entriesOtherwise = 0;
}

void Conditions::invertTo(TraceId mask) {
  settle(false);
  masks.resize(levels.empty() ? 1 : levels.back().masks);
  masks.push_back(mask);
  if (!levels.empty())
    levels.back().inverted = true;
}

void Conditions::enableAll() {
  masks.resize(levels.empty() ? 0 : levels.back().masks);
  masks.push_back(0);
}

void Conditions::push() {
  settle(false);
  levels.push_back({.masks = masks.size()});
}

uint32_t Conditions::pop(size_t now, size_t then) {
  settle(levels.back().innerEnd == now);
  const Level inner = levels.back();
  levels.pop_back();
  masks.resize(inner.masks);
  if (!levels.empty()) {
    levels.back().entriesIfLast = inner.entries + inner.inverted;
    levels.back().entriesOtherwise = inner.entries + 1;
    levels.back().innerEnd = then;
  }
  return inner.entries;
}

void VectorUnit::narrow(TraceId mask) {
  if (!conditionsAreOn)
    self.fault(Check::VectorConditions, "a condition is tested while SFPENCC has turned them off");
  // Always a new node, since a mask's number also stands for the code that it governs.
  const TraceId outer = conditions.mask();
  conditions.narrowTo(part(abi::VectorOp::And, {mask, outer != 0 ? outer : mask}));
  ++stretch;
}

void VectorUnit::invert() {
  const auto lanesOf = [&](TraceId mask) { return mask != 0 ? mask : constant(~0U); };
  conditions.invertTo(
      part(abi::VectorOp::AndNot, {lanesOf(conditions.outerMask()), lanesOf(conditions.mask())}));
  ++stretch;
}

uint32_t VectorUnit::pop(uint32_t cycles) {
  if (conditions.depth() == 0)
    self.fault(Check::VectorConditions, "a condition ends, but none has begun");
  const size_t now = trace.size();
  idle(cycles);
  ++stretch;
  return conditions.pop(now, trace.size());
}

} // namespace tw::tensix
