// An element-wise operation on row-major tensors of one shape needs no tilizing: the order of the
// elements in a tile does not matter to it. So the rows, each padded to where DRAM can be read to,
// are laid end to end, and every 1,024 elements of that count as a tile.
#pragma once

#include "ops/Operation.h"

namespace tw::ops {

/// How many such tiles the launch has.
uint64_t tilesOfRows(const std::vector<Tensor>& operands, const Tensor& result);

/// Replaces the reader and the writer of a walk over that many tiles.
void moveOntoRows(Program& program, const std::vector<Tensor>& operands, const Tensor& result);

} // namespace tw::ops
