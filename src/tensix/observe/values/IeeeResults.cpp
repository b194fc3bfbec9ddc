#include "tensix/observe/values/IeeeResults.h"

#include "tensix/data/numerics/TileMath.h"
#include "tensix/data/numerics/exact/AddedError.h"

#include <cmath>

namespace tw::tensix {
namespace {

void runOn(Command command, std::span<const FloatTile> operands, std::span<FloatTile> results) {
  const auto operand = [&](size_t index) { return std::as_bytes(operands.subspan(index)).data(); };
  command.a = operand(0);
  command.out = std::as_writable_bytes(results).data();
  if (command.kind == Command::Kind::Sfpu) {
    command.b = operand(1);
    command.c = operand(2);
  } else if (command.kind == Command::Kind::Fpu) {
    command.b = command.b ? operand(command.rows) : nullptr;
    command.formatA = command.formatB = DataFormat::Float32;
    command.words[0] = command.words[1] = sizeof(FloatTile);
  } else {
    command.formatA = DataFormat::Float32;
  }
  execute(withoutRounding(command));
}

/// A zero in the scaler is how a kernel leaves an element out of a reduction, whatever it holds.
void reduce(const Command& command, std::span<const FloatTile> operands, FloatTile& result) {
  std::array<FloatTile, 2> counted;
  std::ranges::transform(operands[0], counted[0].begin(),
                         [](float value) { return std::isfinite(value) ? 0.0F : 1.0F; });
  std::ranges::transform(operands[1], counted[1].begin(),
                         [](float factor) { return std::abs(factor); });
  FloatTile reaching = {};
  Command counts = command;
  counts.accumulate = 0;
  runOn(counts, counted, {&reaching, 1});

  const FloatTile held = result;
  runOn(command, operands, {&result, 1});
  for (size_t i = 0; i < kTileElements; ++i)
    if (reaching[i] == 0 && std::isnan(result[i]))
      result[i] = command.accumulate ? held[i] : 0;
}

} // namespace

void computeAsIeee(const Command& command, std::span<const FloatTile> operands,
                   std::span<FloatTile> results) {
  if (command.kind == Command::Kind::Fpu && command.op >= abi::FpuOp::Sum)
    reduce(command, operands, results.front());
  else
    runOn(command, operands, results);
}

} // namespace tw::tensix
