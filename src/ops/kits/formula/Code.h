// The kernel code for a formula.
//
// Values live in the slots of DST. A function's result takes the lowest of its operands' slots, so
// the formula's ends in the first. Each use of an argument but the last takes a copy of it.
#pragma once

#include "ops/kits/formula/Formula.h"

namespace tw::ops::formula {

/// The code names slots as `slot + n`, operands by `LOAD_A` and so on, and scalars as `word<n>()`.
/// kernels/functions.h declares what it calls.
struct Code {
  std::string text;
  std::vector<uint32_t> words;
  uint32_t slots = 0;
  uint32_t cycles = 0;         ///< Of the SFPU, for each tile.
  uint32_t functionCycles = 0; ///< The same without copies, fills and conversions.
  /// A 16-bit DST would round nothing but the result.
  bool roundsOnce = true;
};

/// The term's own `arguments` are in the first slots at the start.
Code compile(const Term& term, uint32_t arguments = 0);

} // namespace tw::ops::formula
