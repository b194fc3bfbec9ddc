// The cycles that unpack, math and pack spend on an operation.
#pragma once

#include "support/TileFunctions.h"
#include "tensix/Chip.h"
#include "tensix/Command.h"

namespace tw::tensix::costs {

inline uint32_t unpack(const Timing& timing, const Command& command) {
  const uint32_t first = command.rows * info(command.formatA).tileBytes;
  if (!command.b)
    return timing.engineIssue + first / timing.unpackBytesPerCycle;
  const uint32_t second = command.columns * info(command.formatB).tileBytes;
  return timing.engineIssue + (first + second) / timing.unpackPairBytesPerCycle;
}

inline uint32_t fpuCycles(const Timing& timing, const Command& command) {
  const auto phases = static_cast<uint32_t>(command.fidelity);
  switch (command.op) {
  case abi::FpuOp::Mul:
    return timing.fpuTile * phases;
  case abi::FpuOp::Matmul:
    return timing.matmulPhase * phases * command.rows * command.columns;
  case abi::FpuOp::Sum:
    return timing.reducePhase * phases;
  case abi::FpuOp::Max:
    return timing.reducePhase * 2;
  default:
    return timing.fpuTile;
  }
}

inline uint32_t fpu(const Timing& timing, const Command& command) {
  return timing.engineIssue + fpuCycles(timing, command);
}

/// Without a function: filling or copying a slot.
inline uint32_t sfpu(const Timing& timing, const TileFunction* function) {
  return function ? function->cycles : timing.sfpuMove;
}

inline uint32_t pack(const Timing& timing, uint32_t bytes, bool accumulates) {
  return timing.engineIssue +
         bytes / timing.packBytesPerCycle * (accumulates ? timing.packAccumulateFactor : 1);
}

} // namespace tw::tensix::costs
