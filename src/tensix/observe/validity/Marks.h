// Which elements of a tile mean nothing. Marks travel with a tile through L1, DST and tensors, and
// a finding needs marked elements to reach a result.
#pragma once

#include "support/DataFormat.h"
#include "tensix/data/numerics/Probe.h"

#include <algorithm>

namespace tw::tensix {

/// Says where marked elements come from; see Findings.h. 0 is none.
using OriginId = uint32_t;

/// The number of a set of a tile's elements; see ElementSets.h.
using SetId = uint32_t;
inline constexpr SetId kNoElements = 0;
inline constexpr SetId kAllElements = 1;

/// So many of a tile's last rows, and of its last columns.
struct Margin {
  uint8_t rows = 0;
  uint8_t columns = 0;
  OriginId origin = 0;

  explicit operator bool() const { return (rows | columns) != 0; }
  /// Whether it holds an element that `other` does not.
  bool exceeds(Margin other) const { return rows > other.rows || columns > other.columns; }
  Edge edge() const { return {rows, columns}; }
  Margin onlyRows() const { return {rows, 0, origin}; }
  Margin onlyColumns() const { return {0, columns, origin}; }
};

struct Marks {
  SetId unwritten = kNoElements;
  OriginId unwrittenOrigin = 0;
  Margin padding;
  /// What lies beside the one row, column or element that a reduction or a vector fills.
  Margin rest;
  /// It is made of constants and broadcasts alone, so it says nothing about where data ends.
  bool repeated = false;

  bool isAllData() const { return unwritten == kNoElements && !padding && !rest; }
  bool any() const { return !isAllData() || repeated; }
  /// All that is written, but is not data.
  Margin filler() const {
    return {std::max(padding.rows, rest.rows), std::max(padding.columns, rest.columns)};
  }
};

} // namespace tw::tensix
