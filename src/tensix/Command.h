// One deferred piece of data work. The thread that owns time decides everything about it (where
// the operands are, what the slot holds, how to round); running it needs no other state.
#pragma once

#include "support/DataFormat.h"
#include "support/Program.h"
#include "tilewright/abi.h"

#include <array>
#include <cstddef>

namespace tw::tensix {

struct Command {
  enum class Kind : uint8_t {
    Await, ///< Until queue `words[0]` has run `words[1]` commands.
    Copy,  ///< `words[0]` bytes from `a` to `out`.
    Fpu,   ///< `op` on tiles `a` and `b` in memory, into the slot `out`.
    Sfpu,  ///< Tile function `function` on the slots `a`, `b` and `c`, with parameters `words`.
    Fill,  ///< The float32 bits `words[0]` into the slot `out`.
    Pack,  ///< The slot `a` to the tile `out`, of format `formatA`.
  };

  Kind kind = Kind::Copy;
  abi::FpuOp op = abi::FpuOp::None;
  abi::Part part = abi::Part::Whole;
  DataFormat formatA = DataFormat::BFloat16;
  DataFormat formatB = DataFormat::BFloat16;
  MathFidelity fidelity = MathFidelity::HiFi4;
  bool wideDst : 1 = false;    ///< DST holds float32; otherwise results round to bfloat16.
  bool direct : 1 = false;     ///< The tile bypasses SrcA.
  bool transposed : 1 = false; ///< Matmul transposes each tile of `b`.
  uint8_t function = 0;
  /// Bit n: the n-th tile of `out` holds a value, to which the result is added.
  uint16_t accumulate = 0;
  /// A matmul makes `rows` x `columns` tiles; those of `a` are `words[0]` bytes apart.
  uint8_t rows = 1;
  uint8_t columns = 1;
  std::array<uint32_t, 3> words = {};
  const std::byte* a = nullptr;
  const std::byte* b = nullptr;
  const std::byte* c = nullptr;
  std::byte* out = nullptr;
};

/// A slot of DST holds float32 in either mode, in the order of a tile's faces.
inline constexpr size_t kSlotBytes = kTileElements * sizeof(float);
inline constexpr uint32_t kDstSlots = 16;

} // namespace tw::tensix
