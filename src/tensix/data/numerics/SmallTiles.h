// The registers hold a small tile as the top left corner of a full one, so the engines know only
// full tiles. These functions take a tile from memory to that form, and back.
#pragma once

#include "tensix/data/numerics/TileMath.h"

namespace tw::tensix {

/// The operands of an `Fpu` or a `Probe` command as full tiles, which are good until this thread's
/// next call. What is added to each changes neither a sum nor a maximum.
FpuOperands widened(const Command& command, const FpuOperands& operands);

/// Runs a `Pack` command to a small tile, by means of a function that packs full ones.
void packSmallTile(const Command& command, void (*pack)(const Command&));

} // namespace tw::tensix
