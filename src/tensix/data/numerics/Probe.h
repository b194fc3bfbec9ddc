// Padding that meets a sum is harmless if it is zero, and only the data can tell. The data is not
// there yet when the sum is logged, so a `Probe` command goes just ahead of it and sets a flag.
#pragma once

#include "tensix/data/numerics/TileMath.h"

namespace tw::tensix {

/// What a probe asks about the doubtful elements of `a`.
enum class Question : uint8_t {
  IsNonzero,
  AddsTo,    ///< It is not zero, and the element of `b` is not a mask's huge negative number.
  Exceeds,   ///< The element of `b`.
  Undercuts, ///< Likewise.
  WinsLine,  ///< It is the maximum that `part` gets, also against the slot `c` if there is one.
  /// The tiles are a matmul's, and the doubtful columns of `a` give a term that is not zero.
  GivesTerm,
};

/// So many of a tile's last rows, and of its last columns.
struct Edge {
  uint8_t rows = 0;
  uint8_t columns = 0;
};

/// Elements of `ignored` are left out, and those of `doubtful` are asked about.
constexpr uint32_t probeArea(Edge doubtful, Edge ignored) {
  return doubtful.rows | doubtful.columns << 8 | ignored.rows << 16 | ignored.columns << 24;
}

/// Runs a `Probe` command on these tiles.
void executeProbe(const Command& command, const FpuOperands& operands);

} // namespace tw::tensix
