// An element-wise walk on the cores that have the result's shards. The result, and each operand
// with alike shards, is its own circular buffer, so their tiles never cross the NoC.
#pragma once

#include "ops/kits/walk/Walk.h"

namespace tw::ops {

/// Changes the program of a walk over the tiles of `result`, if an operand has alike shards. The
/// compute kernel's runtime arguments are its first tile and its end, and it does the same to each.
void moveOntoShards(Program& program, const Walk& walk, const Tensor& result);

/// Whether row-major operands and such a result have alike shards that are a whole number of tiles
/// long, without gaps. An element-wise walk can then take their bytes for tiles.
bool rowsFillAlikeShards(const std::vector<Tensor>& operands, const TensorSpec& result,
                         const Output& output);

/// As in ttnn, the result follows the operand whose shards have the most cores, if any has shards.
Output placedByShards(const std::vector<Tensor>& operands, const TensorSpec& result, Output output);

} // namespace tw::ops
