// Runs commands, each in its own arithmetic, in SIMD code chosen for the host at run time. Every
// host gets the same bits.
#pragma once

#include "support/host/FloatMode.h"
#include "tensix/data/Command.h"

namespace tw::tensix {

/// Runs any command but `Await`. The calling thread must hold a `host::FlushDenormals`.
void execute(const Command& command);

/// The tiles that an `Fpu` command reads: those of `a`, and then those of `b`.
struct FpuOperands {
  std::array<const std::byte*, kDstSlots + 1> tiles;
  size_t count = 0;
};

inline FpuOperands operandsOf(const Command& command) {
  FpuOperands operands;
  for (size_t row = 0; row < command.rows; ++row)
    operands.tiles[operands.count++] = command.a + row * command.words[0];
  for (size_t column = 0; command.b && column < command.columns; ++column)
    operands.tiles[operands.count++] = command.b + column * command.words[1];
  return operands;
}

/// Runs an `Fpu` command on these tiles instead of its own.
void executeFpu(const Command& command, const FpuOperands& operands);

} // namespace tw::tensix
