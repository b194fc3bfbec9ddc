// An element-wise operation on row-major tensors needs no tilizing: the order of the elements in a
// tile does not matter to it. So the rows, each padded to where DRAM can be read to, are laid end
// to end, and every 1,024 elements of that count as a tile.
//
// An operand may also be one row that is broadcast. Then the tensors are taken in narrow strips,
// one after another, so that a core needs only a short piece of that row, which it keeps in L1.
#pragma once

#include "ops/Operation.h"

namespace tw::ops {

/// Whether the tensor is row-major, and has all of a result's rows or just one.
bool suitsRowsOf(const Shape& result, const Tensor& tensor);

/// How many such tiles the launch has.
uint64_t tilesOfRows(const std::vector<Tensor>& operands, const Tensor& result);

/// Replaces the reader and the writer of a walk over that many tiles.
void moveOntoRows(Program& program, const std::vector<Tensor>& operands, const Tensor& result);

} // namespace tw::ops
