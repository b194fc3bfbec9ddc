// What an element-wise operation computes, as words in postfix order, and the kernel code for it.
//
//   a b c               push a tile of an operand
//   0.5  $0             push a float: a literal, or one of `scalars`
//   #-1  #$0            push an integer
//   dup  over  swap     as in Forth
//   exp  add  where     apply a row of TileFunctions.h
//   elu:$0  celu:2:1/$0 the same with parameters; "1/" takes the reciprocal
//   typecast:FROM:TO    between formats as Metalium names them
//
// The stack lives in the slots of DST, and the result ends in the first.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tw::ops {

struct Formula {
  std::string words;
  std::vector<double> scalars; ///< They do not change the code.

  /// The `$n` of `more` count within `values`.
  void append(std::string_view more, std::span<const double> values = {});
};

/// The code names slots as `slot + n`, operands by `LOAD_A` and so on, and scalars as `word<n>()`.
struct FormulaCode {
  std::string text;
  std::vector<uint32_t> words;
  uint32_t slots = 0;
  uint32_t cycles = 0; ///< Of the SFPU, for each tile.
  /// A 16-bit DST would round nothing but the result.
  bool roundsOnce = true;
};

/// `given` values are on the stack at the start.
FormulaCode compile(const Formula& formula, uint32_t given = 0);

} // namespace tw::ops
