#include "tensix/observe/validity/ElementSets.h"

#include "tensix/data/VectorProgram.h"

#include <numeric>

namespace tw::tensix {
namespace {

using abi::Part;
using Rows = ElementSets::Rows;

constexpr uint32_t kWholeRow = ~0U;

uint32_t columnsOf(const Rows& rows) {
  return std::accumulate(rows.begin(), rows.end(), 0U, std::bit_or());
}

/// A bit for each row that has an element.
uint32_t rowsOf(const Rows& rows) {
  uint32_t bits = 0;
  for (uint32_t row = 0; row < kTileSide; ++row)
    bits |= uint32_t{rows[row] != 0} << row;
  return bits;
}

template <typename Row>
Rows byRow(Row row) {
  Rows rows;
  for (uint32_t index = 0; index < kTileSide; ++index)
    rows[index] = row(index);
  return rows;
}

} // namespace

ElementSets::ElementSets() {
  for (const uint32_t row : {0U, kWholeRow})
    sets.push_back(
        &numbers.emplace(byRow([&](uint32_t) { return row; }), sets.size()).first->first);
}

SetId ElementSets::numberOf(const Rows& rows) {
  const auto [entry, isNew] = numbers.try_emplace(rows, sets.size());
  if (isNew)
    sets.push_back(&entry->first);
  return entry->second;
}

SetId ElementSets::unite(SetId a, SetId b) {
  if (a == b || a == kNoElements || b == kNoElements)
    return std::max(a, b);
  return numberOf(byRow([&](uint32_t row) { return (*this)[a][row] | (*this)[b][row]; }));
}

SetId ElementSets::within(SetId set, Margin margin) {
  if (set == kNoElements || !margin)
    return set;
  return numberOf(byRow([&](uint32_t row) {
    return row + margin.rows < kTileSide ? (*this)[set][row] & kWholeRow >> margin.columns : 0;
  }));
}

SetId ElementSets::inVectors(SetId set, uint32_t vectors) {
  if (set == kNoElements)
    return set;
  Rows rows = (*this)[set];
  for (uint32_t vector = 0; vector < kVectorsInTile; ++vector) {
    for (uint32_t lane = 0; lane < kVectorLanes && (vectors >> vector & 1) == 0; ++lane) {
      const uint32_t element = elementOf(vector, lane);
      rows[tileRow(element)] &= ~(1U << tileColumn(element));
    }
  }
  return numberOf(rows);
}

SetId ElementSets::moved(SetId set, const Command& command) {
  if (set <= kAllElements || (command.part == Part::Whole && command.transposes == 0))
    return set;
  const Rows& from = (*this)[set];
  return numberOf(byRow([&](uint32_t row) {
    if (command.part == Part::Row)
      return from[command.words[2]];
    if (command.part != Part::Whole)
      return (from[command.part == Part::Column ? row : 0] & 1) * kWholeRow;
    uint32_t bits = 0;
    for (uint32_t column = 0; column < kTileSide; ++column) {
      const uint32_t source = movedFrom(command, row, column);
      bits |= (from[tileRow(source)] >> tileColumn(source) & 1) << column;
    }
    return bits;
  }));
}

SetId ElementSets::reduced(SetId set, Part part) {
  if (set == kNoElements)
    return set;
  const Rows& from = (*this)[set];
  return numberOf(byRow([&](uint32_t row) -> uint32_t {
    if (part == Part::Column)
      return from[row] != 0;
    return row != 0 ? 0 : (part == Part::Row ? columnsOf(from) : 1);
  }));
}

SetId ElementSets::multiplied(SetId left, SetId right, bool transposesRight) {
  if (left <= kAllElements && right <= kAllElements)
    return std::max(left, right);
  const uint32_t columns = transposesRight ? rowsOf((*this)[right]) : columnsOf((*this)[right]);
  return numberOf(
      byRow([&](uint32_t row) { return (*this)[left][row] != 0 ? kWholeRow : columns; }));
}

} // namespace tw::tensix
