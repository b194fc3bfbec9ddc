// What a command would give if the chip followed IEEE 754. Its matrix unit has no NaN and takes an
// infinity for a large number, and its packer turns a NaN into an infinity.
#pragma once

#include "tensix/data/Command.h"
#include "tensix/data/numerics/Elements.h"

namespace tw::tensix {

/// Runs a command that computes floats on these tiles instead of its own. `operands` are in the
/// order of `operandsOf` for the FPU, and else `a`, `b` and `c`. `results` begin with what the
/// command's own held. Only whether a result is finite, and else which value it is, means anything.
void computeAsIeee(const Command& command, std::span<const FloatTile> operands,
                   std::span<FloatTile> results);

} // namespace tw::tensix
