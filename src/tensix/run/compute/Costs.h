// The cycles that unpack, math and pack spend on an operation.
#pragma once

#include "support/TileFunctions.h"
#include "tensix/chip/Chip.h"
#include "tensix/data/Command.h"

#include <algorithm>

namespace tw::tensix::costs {

inline uint32_t moving(const TileMover& mover, DataFormat format, uint32_t bytes) {
  const bool isWide = info(format).tileBytes == info(DataFormat::Float32).tileBytes;
  return cyclesFor(bytes, isWide ? mover.wideBytesPerCycle : mover.bytesPerCycle);
}

/// Each operand has its own unpacker, and the two share their way into L1.
inline uint32_t unpack(const Timing& timing, const Command& command) {
  const TileMover& unpacker = timing.unpacker;
  const uint32_t bytesA = command.bytesA();
  const uint32_t first =
      command.rows * (unpacker.setup + moving(unpacker, command.formatA, bytesA));
  if (!command.b)
    return first;
  const uint32_t bytesB = command.bytesB();
  const uint32_t second =
      command.columns * (unpacker.setup + moving(unpacker, command.formatB, bytesB));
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

/// The FPU's instructions for an operation on small tiles, in sixteenths of those for full ones. An
/// instruction covers 8 rows of a face, but the kernel library leaves out a face's lower 8 only in
/// element-wise arithmetic, and in a matmul whose right operand has both columns of faces.
inline uint32_t sixteenths(const Command& command) {
  const TileShape tile = command.route == abi::Route::DstToSrcA ? command.tileB : command.tileA;
  const uint32_t halves = tile.faceRows() < kFaceSide ? 1 : 2;
  if (command.op == abi::FpuOp::Matmul) {
    const TileShape right = command.tileB;
    const uint32_t across = command.transposes != 0 ? right.facesDown() : right.facesAcross();
    return tile.faces() * std::max(halves * across, 2U);
  }
  if (command.op == abi::FpuOp::Broadcast &&
      (command.part == abi::Part::Row || command.part == abi::Part::Column))
    return 16;
  const bool isElementwise = command.op >= abi::FpuOp::Add && command.op < abi::FpuOp::Matmul;
  return tile.faces() * (isElementwise ? 2 * halves : 4);
}

inline uint32_t fpu(const Timing& timing, const Command& command) {
  const uint32_t work = fpuCycles(timing, command) + (command.reusesDst() ? timing.dstToSource : 0);
  return timing.fpuIssue +
         (command.hasSmallTiles() ? (work * sixteenths(command) + 15) / 16 : work);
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
inline uint32_t pack(const Timing& timing, DataFormat format, TileShape tile, bool accumulates) {
  const uint32_t cycles =
      moving(timing.packer, format, std::max(tile.bytes(format), 2 * tile.elements()));
  return timing.packer.setup +
         (accumulates ? static_cast<uint32_t>(cycles * timing.packAccumulateFactor) : cycles);
}

} // namespace tw::tensix::costs
