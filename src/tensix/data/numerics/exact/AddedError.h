// Lets single commands of an exact launch round as on the chip, to learn what each does to a
// result.
//
// Such a command cannot simply run on the chip's rules: its operands have more bits than the chip
// could hold, and cutting them is the error of whatever made them. So it runs twice on the cut
// operands, on the chip's rules and exactly, and the difference is added to its exact result. If
// every command does that, no operand has bits to lose, and the launch gives the chip's values.
#pragma once

#include "tensix/data/Command.h"
#include "tensix/data/numerics/Elements.h"

#include <functional>

namespace tw::tensix {

inline Command withoutRounding(Command command) {
  command.arithmetic = Arithmetic::Exact;
  command.wideDst = true;
  command.approximate = false;
  return command;
}

/// For an `Fpu`, `Sfpu` or `Vector` command, whose exact result `computeExactly` leaves in DST.
void computeWithError(const Command& command, const std::function<void()>& computeExactly);

/// These run a `Pack` onto `tile`, in place of the command's own.
void packExactly(const Command& command, FloatTile& tile);
void packWithError(const Command& command, FloatTile& tile);

} // namespace tw::tensix
