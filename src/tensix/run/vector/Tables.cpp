// Piecewise linear functions: a slope and an intercept are chosen by the size of the operand.

#include "tensix/run/vector/VectorUnit.h"

namespace tw::tensix {

/// Entry i of the table serves the i-th of the sizes below 1, below 2, and the rest. It holds both
/// coefficients, or the slope with the intercept three entries on. In a table of six pieces each
/// holds two, with the upper half for the upper part of its range.
TraceId VectorUnit::lookUp(abi::TableShape shape, bool keepsSign, TraceId x,
                           std::span<const TraceId, 6> table) {
  using enum abi::VectorOp;
  using enum abi::TableShape;
  const TraceId size = part(And, {x, constant(INT32_MAX)});
  const auto isBelow = [&](TraceId limit) { return part(IsBelow, {size, limit}); };
  const auto number = [&](float value) { return constant(std::bit_cast<uint32_t>(value)); };
  const TraceId inFirst = isBelow(number(1));
  const TraceId inSecond = isBelow(number(2));
  const auto choose = [&](TraceId first, TraceId second, TraceId third) {
    return part(Select, {inFirst, first, part(Select, {inSecond, second, third})});
  };
  const uint32_t bits = shape == Bits8x3 ? 8 : 16;
  const auto upperOf = [&](TraceId pair) { return part(Shift, {pair, constant(-bits)}); };

  TraceId slope = choose(table[0], table[1], table[2]);
  TraceId intercept = shape <= Bits16x3 ? slope : choose(table[3], table[4], table[5]);
  if (shape <= Bits16x3) {
    slope = upperOf(slope);
  } else if (shape != Bits32x3) {
    const std::array splits = {number(0.5), number(1.5), number(shape == Bits16x6To3 ? 3 : 4)};
    const TraceId inLower = isBelow(choose(splits[0], splits[1], splits[2]));
    for (TraceId* pair : {&slope, &intercept})
      *pair = part(Select, {inLower, *pair, upperOf(*pair)});
  }
  if (shape != Bits32x3)
    for (TraceId* coefficient : {&slope, &intercept})
      *coefficient = part(Decode, {*coefficient}, bits);
  const TraceId result = part(MultiplyAdd, {slope, size, intercept});
  return keepsSign ? part(SetSign, {result, x}) : result;
}

} // namespace tw::tensix
