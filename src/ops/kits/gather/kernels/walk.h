// What the readers and the writer share: the units of the output, and the pieces that fill them.
#pragma once

#include "api/dataflow/dataflow_api.h"

#include "padding.h"
#include "pages.h"

#include <algorithm>
#include <tt-metalium/constants.hpp>

inline constexpr uint32_t kSide = tt::constants::TILE_WIDTH;
inline constexpr uint32_t kFace = tt::constants::FACE_WIDTH;

constexpr uint32_t tilesIn(uint32_t elements) { return (elements + kSide - 1) / kSide; }

/// A division takes 20 cycles, and most of a gather's give 0 or 1.
constexpr uint32_t quotient(uint32_t dividend, uint32_t divisor) {
  return dividend > divisor ? dividend / divisor : dividend == divisor;
}

constexpr uint32_t tileBytes(const Walk& walk) {
  constexpr uint32_t kElements = tt::constants::TILE_HW;
  return kElements * walk.elementBits / 8 + (walk.isBlockFloat ? kElements / kFace : 0);
}

struct Unit {
  uint32_t band;     ///< Counted through all matrices, as is the next.
  uint32_t firstRow; ///< Without padding.
  uint32_t left;
  uint32_t rows;
  uint32_t columns;
};

template <typename Visit>
void forEachUnit(const Walk& walk, Visit visit) {
  const uint32_t across = quotient(walk.width - 1, walk.unitColumns) + 1;
  const uint32_t bands = quotient(walk.height - 1, walk.unitRows) + 1;
  const auto first = get_arg_val<uint32_t>(0);
  uint32_t band = quotient(first, across);
  uint32_t left = (first - band * across) * walk.unitColumns;
  const uint32_t matrix = quotient(band, bands);
  uint32_t top = (band - matrix * bands) * walk.unitRows;
  uint32_t row = matrix * walk.height + top;
  for (uint32_t count = get_arg_val<uint32_t>(1) - first; count != 0; --count) {
    const uint32_t rows = std::min<uint32_t>(walk.unitRows, walk.height - top);
    visit(Unit{band, row, left, rows, std::min<uint32_t>(walk.unitColumns, walk.width - left)});
    left += walk.unitColumns;
    if (left < walk.width)
      continue;
    left = 0;
    ++band;
    row += rows;
    top = top + rows == walk.height ? 0 : top + rows;
  }
}

/// All but the first `rows` of a tile.
inline void clearRows(uint32_t tile, uint32_t size, uint32_t rows) {
  const uint32_t rowBytes = kFace * size;
  for (uint32_t face = 0; face < 4; ++face) {
    const uint32_t kept = std::min(rows - std::min(rows, face / 2 * kFace), kFace);
    readZeros(tile + (face * kFace + kept) * rowBytes, (kFace - kept) * rowBytes);
  }
}

/// Fills whole rows of a unit, before anything is read into them.
inline void fillGaps(const Walk& walk, uint32_t block, uint32_t elements) {
  constexpr uint32_t kFewBytes = 512;
  const uint32_t size = walk.elementBits / 8;
  if (walk.fill != 0 || elements * size <= kFewBytes)
    return fillElements(block, elements, size, walk.fill);
  readZeros(block, elements * size);
  noc_async_read_barrier();
}

/// The padding of a unit that is read as tiles. Reads can clear its rows, and stores do the rest.
class Padding {
public:
  Padding(const Walk& walk, const Unit& unit, uint32_t block)
      : walk(walk), unit(unit), block(block),
        cleared(walk.fill == 0 && !walk.isBlockFloat && !walk.transposes ? unit.columns / kSide
                                                                         : 0) {}

  bool exists() const {
    return walk.padsTiles && (unit.rows != kSide || unit.columns % kSide != 0);
  }

  /// No read of those rows may be under way.
  void startClearing() const {
    for (uint32_t i = 0; i < cleared && unit.rows != kSide; ++i)
      clearRows(block + i * tileBytes(walk), walk.elementBits / 8, unit.rows);
  }

  /// Once the unit has been read.
  void fillRest() const {
    for (uint32_t i = cleared; i < tilesIn(unit.columns); ++i) {
      const uint32_t columns = std::min(unit.columns - i * kSide, kSide);
      if (unit.rows < kSide || columns < kSide)
        fillPadding(block + i * tileBytes(walk), walk.elementBits, walk.isBlockFloat,
                    walk.transposes ? columns : unit.rows, walk.transposes ? unit.rows : columns,
                    walk.fill);
    }
  }

private:
  const Walk& walk;
  const Unit& unit;
  const uint32_t block;
  const uint32_t cleared; ///< The first tiles, which need no stores.
};

/// A piece, loaded from the arguments.
class Source {
public:
  static constexpr uint32_t kOutside = -1;

  /// Loads each piece in turn; a single piece stays loaded.
  template <typename Visit>
  void forEachPiece(const Walk& walk, Visit visit) {
    for (uint32_t i = 0, index = walk.firstPiece; i < walk.pieces; ++i) {
      if (index != loaded)
        load(index);
      visit();
      index += kWordsOf<Piece> + piece.rank * kWordsOf<Axis>;
    }
  }

  /// Loads the first piece now, which `forEachPiece` then need not.
  void prepare(const Walk& walk) {
    if (loaded != walk.firstPiece)
      load(walk.firstPiece);
  }

  const Axis& columns() const { return inner[0]; }

  /// Rows of the output's cells whose sources are `rowStep` apart.
  struct Rows {
    uint32_t origin; ///< The cell from which the first one counts, or `kOutside`.
    uint32_t count;
  };

  /// As many as it can, up to `most`.
  Rows rowsFrom(uint32_t row, uint32_t most) const {
    Rows rows = {piece.origin, most};
    for (uint32_t i = 1; i < piece.rank; ++i) {
      const Axis& axis = i < kInnerAxes ? inner[i] : outerAxis(i);
      uint32_t coordinate = row;
      if (i + 1 != piece.rank) {
        row /= axis.extent;
        coordinate -= row * axis.extent;
      }
      if (isPlain(i)) {
        if (i == 1)
          rows.count = std::min(most, axis.extent - coordinate);
        rows.origin += coordinate * axis.stride;
        continue;
      }
      const bool inside = axis.begin <= coordinate && coordinate < axis.end;
      const uint32_t steps = inside ? axis.steps(coordinate) : 0;
      if (i == 1)
        rows.count = std::min(most, runFrom(axis, coordinate, steps));
      if (!inside)
        return {kOutside, rows.count};
      rows.origin += steps * axis.stride;
    }
    return rows;
  }

  /// Calls `visit(rows, the first's row in the unit, first column, end of the columns)` for the
  /// rectangles of elements in which the pieces cover a unit.
  template <typename Visit>
  void forEachPatch(const Walk& walk, const Unit& unit, Visit visit) {
    forEachPiece(walk, [&] {
      const uint32_t begin = std::max(unit.left, columns().begin);
      const uint32_t end = std::min(unit.left + unit.columns, columns().end);
      for (uint32_t top = 0; top < unit.rows && begin < end;) {
        const Rows rows = rowsFrom(unit.firstRow + top, unit.rows - top);
        if (rows.origin != kOutside)
          visit(rows, top, begin, end);
        top += rows.count;
      }
    });
  }

  struct Cell {
    uint32_t row;
    uint32_t column;
  };

  Cell cellAt(uint32_t index) const {
    const uint32_t row = quotient(index, piece.rowCells);
    return {row, index - row * piece.rowCells};
  }

  FORCE_INLINE void advance(Cell& cell) const {
    cell = {cell.row + rowStep.row, cell.column + rowStep.column};
    if (cell.column >= piece.rowCells)
      cell = {cell.row + 1, cell.column - piece.rowCells};
  }

  /// Whether `rows` runs of `count` elements, from `first` on, are the same columns of pages that
  /// are `rowStep.row` apart.
  bool stacks(Cell first, uint32_t rows, uint32_t count) const {
    return rows > 1 && rowStep.column == 0 && first.column + count <= piece.rowCells;
  }

  /// For a row-major tensor: calls `move(there, here, bytes)` for the runs of `count` elements from
  /// `first` and from each of `rows` - 1 steps on. Here those lie `pitch` elements apart. `named`,
  /// if given, moves each on by so many rows.
  template <typename Move>
  FORCE_INLINE void forEachRun(Cell first, uint32_t rows, uint32_t count, uint32_t here,
                               uint32_t pitch, uint32_t size, const uint32_t* named,
                               Move move) const {
    if (rowStep.row == 0 && rowStep.column == count && count == pitch) {
      count *= rows;
      rows = 1;
    }
    for (; rows != 0; --rows, here += pitch * size, advance(first)) {
      Cell cell = {first.row + (named ? *named++ : 0), first.column};
      for (uint32_t left = count, to = here;;) {
        const auto [address, inPage] = pages.element(cell.row, cell.column, size);
        const uint32_t part = std::min(left, std::min(inPage, piece.rowCells - cell.column));
        move(address, to, part * size);
        left -= part;
        if (left == 0)
          break;
        to += part * size;
        cell.column += part;
        if (cell.column == piece.rowCells)
          cell = {cell.row + 1, 0};
      }
    }
  }

  /// For how many coordinates the axis stays outside the piece, or steps evenly within it.
  static uint32_t runFrom(const Axis& axis, uint32_t coordinate, uint32_t steps) {
    if (coordinate < axis.begin)
      return axis.begin - coordinate;
    if (coordinate >= axis.end)
      return axis.extent - coordinate;
    if (axis.stride == 0)
      return axis.end - coordinate;
    const bool isEven = axis.divisor == 1 && axis.ratio == 0;
    return isEven ? std::min(axis.end - coordinate, axis.period - steps) : 1;
  }

  Cell rowStep;
  Piece piece;
  Pages pages;

private:
  __attribute__((noinline)) void load(uint32_t index) {
    loaded = index;
    piece = recordAt<Piece>(index);
    pages = Pages(piece.tensor);
    for (uint32_t i = 0; i < std::min<uint32_t>(piece.rank, kInnerAxes); ++i)
      inner[i] = axisAt(i);
    rowStep = piece.rank > 1 ? cellAt(inner[1].stride) : Cell{};
  }

  // These count from the innermost.
  bool isPlain(uint32_t i) const { return i < kInnerAxes && (piece.plainAxes >> i & 1) != 0; }
  Axis axisAt(uint32_t i) const {
    const uint32_t index = loaded + kWordsOf<Piece> + (piece.rank - 1 - i) * kWordsOf<Axis>;
    if (!isPlain(i))
      return recordAt<Axis>(index);
    return Axis::plain(get_common_arg_val<uint32_t>(index),
                       get_common_arg_val<uint32_t>(index + 1));
  }

  __attribute__((noinline)) const Axis& outerAxis(uint32_t i) const { return outer = axisAt(i); }

  /// A processor's stack has no room for all axes, so any others stay among the arguments.
  static constexpr uint32_t kInnerAxes = 5;

  Axis inner[kInnerAxes];
  mutable Axis outer;
  uint32_t loaded = 0;
};
