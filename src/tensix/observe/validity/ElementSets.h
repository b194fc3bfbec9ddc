// Sets of a tile's elements, each kept once and named by a number. Nearly every tile is written
// whole or not at all, and those two sets need no lookup.
#pragma once

#include "tensix/data/Command.h"
#include "tensix/observe/validity/Marks.h"

#include <map>
#include <vector>

namespace tw::tensix {

class ElementSets {
public:
  /// Bit c of word r stands for the element in row r and column c.
  using Rows = std::array<uint32_t, kTileSide>;

  ElementSets();

  const Rows& operator[](SetId set) const { return *sets[set]; }
  SetId numberOf(const Rows& rows);

  SetId unite(SetId a, SetId b);
  /// Those of `set` that lie outside the margin.
  SetId within(SetId set, Margin margin);
  /// Those that lie in the vectors of SFPI code whose bits are set.
  SetId inVectors(SetId set, uint32_t vectors);
  /// Where the set lands when the command copies, transposes or broadcasts its tile.
  SetId moved(SetId set, const Command& command);
  /// The results of a reduction to `part` that depend on the set.
  SetId reduced(SetId set, abi::Part part);
  /// Likewise for a matrix product.
  SetId multiplied(SetId left, SetId right, bool transposesRight);

private:
  std::map<Rows, SetId> numbers;
  std::vector<const Rows*> sets;
};

/// What a reduction to `part` leaves empty.
constexpr Margin restOf(abi::Part part) {
  constexpr uint8_t kAllButOne = kTileSide - 1;
  return {part == abi::Part::Row || part == abi::Part::Element ? kAllButOne : uint8_t{0},
          part == abi::Part::Column || part == abi::Part::Element ? kAllButOne : uint8_t{0}};
}

} // namespace tw::tensix
