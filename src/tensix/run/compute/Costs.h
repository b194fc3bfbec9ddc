// The cycles that unpack, math and pack spend on an operation.
#pragma once

#include "support/TileFunctions.h"
#include "tensix/chip/Chip.h"
#include "tensix/data/Command.h"

#include <algorithm>

namespace tw::tensix::costs {

inline constexpr uint32_t kNarrowTileBytes = 2048;

inline uint32_t moving(const TileMover& mover, uint32_t tileBytes) {
  return cyclesFor(tileBytes,
                   tileBytes > kNarrowTileBytes ? mover.wideBytesPerCycle : mover.bytesPerCycle);
}

/// Each operand has its own unpacker, and the two share their way into L1.
inline uint32_t unpack(const Timing& timing, const Command& command) {
  const TileMover& unpacker = timing.unpacker;
  const uint32_t bytesA = info(command.formatA).tileBytes;
  const uint32_t first = command.rows * (unpacker.setup + moving(unpacker, bytesA));
  if (!command.b)
    return first;
  const uint32_t bytesB = info(command.formatB).tileBytes;
  const uint32_t second = command.columns * (unpacker.setup + moving(unpacker, bytesB));
  const uint32_t both =
      cyclesFor(command.rows * bytesA + command.columns * bytesB, timing.unpackPairBytesPerCycle);
  return std::max({first, second, unpacker.setup + both});
}

inline uint32_t fpuCycles(const Timing& timing, const Command& command) {
  const auto phases = static_cast<uint32_t>(command.fidelity);
  switch (command.op) {
  case abi::FpuOp::Mul:
    return timing.multiplyPhase * phases;
  case abi::FpuOp::Matmul:
    return static_cast<uint32_t>(timing.matmulPhase * phases * command.rows * command.columns);
  case abi::FpuOp::Sum:
    return timing.reducePhase * phases;
  case abi::FpuOp::Max:
    return timing.reducePhase * 2;
  default:
    return timing.fpuTile;
  }
}

inline uint32_t fpu(const Timing& timing, const Command& command) {
  return timing.fpuIssue + fpuCycles(timing, command) +
         (command.reusesDst() ? timing.dstToSource : 0);
}

/// A function's cycles are those of a whole tile, which has four faces.
inline uint32_t sfpu(const Timing&, const TileFunction& function, bool approximate,
                     uint32_t faces) {
  return function.cyclesOf(approximate) * faces / 4;
}

inline uint32_t handshake(const Timing& timing) { return timing.handshake; }
inline uint32_t release(const Timing& timing) { return timing.dstRelease; }
inline uint32_t init(const Timing& timing) { return timing.init; }

/// DST is read at 16 bits an element or more, however few bytes are written.
inline uint32_t pack(const Timing& timing, uint32_t bytes, bool accumulates) {
  const uint32_t cycles = moving(timing.packer, std::max(bytes, kNarrowTileBytes));
  return timing.packer.setup +
         (accumulates ? static_cast<uint32_t>(cycles * timing.packAccumulateFactor) : cycles);
}

} // namespace tw::tensix::costs
