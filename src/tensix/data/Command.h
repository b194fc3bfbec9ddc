// One deferred piece of data work. The timing thread decides everything about it (where
// the operands are, what the slot holds, how to round); running it needs no other state.
#pragma once

#include "support/DataFormat.h"
#include "support/Program.h"
#include "tensix/data/Arithmetic.h"
#include "tilewright/abi.h"

#include <array>
#include <cstddef>

namespace tw::tensix {

struct Command {
  enum class Kind : uint8_t {
    Await,   ///< Until the log of core `words[0]` has run `words[1]` commands.
    Copy,    ///< `words[0]` bytes from `a` to `out`.
    Compare, ///< Sets the byte `out` if `words[0]` bytes at `a` and `b` differ.
    /// Sets the byte `out` if the `Question` in `function` holds of tiles that are given as for
    /// `Fpu`. `words[2]` is a `probeArea`.
    Probe,
    Fpu, ///< `op` on tiles `a` and `b` in memory, into the slot `out`.
    /// Tile function `function` on the slots `a`, `b` and `c`, with parameters `words`, in the
    /// faces that `part` touches. If `formatA` is UInt16, the result wraps at 16 bits, and if it
    /// is UInt32, the operands have no sign.
    Sfpu,
    /// The `VectorProgram` at `a`, with the vector registers `b`, on the section of DST at `out`.
    /// `words` have a bit for each slot that it reads, the same for those it writes, and a seed.
    Vector,
    Clear, ///< Zeroes the slot `out`.
    /// The slot `a` to the tile `out`, of format `formatA`. `words` are an `abi::Relu` and its
    /// limit, a bfloat16.
    Pack,
    Tilize,   ///< A tile's rows at `a`, `words[0]` bytes apart, to the tile `out`.
    Untilize, ///< The tile `a` to such rows at `out`.
  };

  Kind kind = Kind::Copy;
  abi::FpuOp op = abi::FpuOp::None;
  abi::Part part = abi::Part::Whole;
  DataFormat formatA = DataFormat::BFloat16;
  DataFormat formatB = DataFormat::BFloat16;
  MathFidelity fidelity = MathFidelity::HiFi4;
  bool wideDst : 1 = false;     ///< DST holds float32; otherwise results round to bfloat16.
  bool direct : 1 = false;      ///< The tile bypasses SrcA.
  bool approximate : 1 = false; ///< The fast form of a tile function.
  uint8_t transposes : 2 = 0; ///< As `abi::kTranspose`: for a copy, or each tile of a matmul's `b`.
  abi::Route route : 3 = abi::Route::Plain;
  uint8_t function = 0;
  /// Bit n: the n-th tile of `out` holds a value, to which the result is added.
  uint16_t accumulate = 0;
  /// A matmul makes `rows` x `columns` tiles; those of `a` are `words[0]` bytes apart, and those
  /// of `b`, `words[1]`. A broadcast of a row repeats row `words[2]`.
  uint8_t rows = 1;
  uint8_t columns = 1;
  std::array<uint32_t, 3> words = {};

  bool fromConstant = false; ///< Nothing changes what it copies before the executor is joined.
  Arithmetic arithmetic = Arithmetic::Fast;
  bool cutsDst = false;        ///< The operand that comes from DST is cut to bfloat16 on its way.
  bool packsPrecisely = false; ///< A block float is rounded only once.
  /// The sizes of the tiles in memory that have `formatA` and `formatB`.
  TileShape tileA;
  TileShape tileB;
  const std::byte* a = nullptr;
  const std::byte* b = nullptr;
  const std::byte* c = nullptr;
  std::byte* out = nullptr;

  uint32_t bytesA() const { return tileA.bytes(formatA); }
  uint32_t bytesB() const { return tileB.bytes(formatB); }
  bool hasSmallTiles() const { return !tileA.isFull() || !tileB.isFull(); }
  bool rectifies() const { return static_cast<abi::Relu>(words[0]) != abi::Relu::None; }
  bool reusesDst() const {
    return route == abi::Route::DstToSrcA || route == abi::Route::DstToSrcB;
  }
};

/// Calls `move(from, to, bytes)` for each row of a face that a Tilize or Untilize moves.
template <typename Move>
void forEachRun(const Command& command, Move move) {
  const size_t size = info(command.formatA).elementBytes;
  const bool toTile = command.kind == Command::Kind::Tilize;
  const TileShape tile = command.tileA;
  for (uint32_t row = 0; row < tile.height; ++row) {
    for (uint32_t column = 0; column < tile.width; column += kFaceSide) {
      const size_t inRows = size_t{row} * command.words[0] + column * size;
      const size_t inTile = tile.offsetOf(row, column) * size;
      move(command.a + (toTile ? inRows : inTile), command.out + (toTile ? inTile : inRows),
           kFaceSide * size);
    }
  }
}

/// The element that a copy or a broadcast moves to (`row`, `column`).
inline uint32_t movedFrom(const Command& command, uint32_t row, uint32_t column) {
  if (command.part != abi::Part::Whole)
    return tileOffset(command.part == abi::Part::Column
                          ? row
                          : (command.part == abi::Part::Row ? command.words[2] : 0),
                      command.part == abi::Part::Row ? column : 0);
  std::array face = {row / kFaceSide, column / kFaceSide};
  std::array within = {row % kFaceSide, column % kFaceSide};
  if (command.transposes & abi::kTransposeFaces)
    std::swap(face[0], face[1]);
  if (command.transposes & abi::kTransposeWithinFaces)
    std::swap(within[0], within[1]);
  return tileOffset(face[0] * kFaceSide + within[0], face[1] * kFaceSide + within[1]);
}

/// A slot of DST holds float32 in either mode, in the order of a tile's faces.
inline constexpr size_t kSlotBytes = kTileElements * sizeof(float);
inline constexpr uint32_t kDstSlots = 16;

} // namespace tw::tensix
