// Assembles the rows of each unit from row-major sources. A row is made of runs, each of which
// comes from one page.

#include "runs.h"

namespace {

/// Fills what the runs will not write: gaps, and the padding of tiles.
void fillRest(const Walk& walk, const Unit& unit, uint32_t block) {
  const uint32_t size = walk.elementBits / 8;
  const auto fill = [&](uint32_t row, uint32_t column, uint32_t count) {
    fillElements(block + (row * walk.unitColumns + column) * size, count, size, walk.fill);
  };
  if (walk.hasGaps)
    fillGaps(walk, block, unit.rows * walk.unitColumns);
  if (!walk.padsTiles)
    return;
  const uint32_t below = (kSide - unit.rows) * walk.unitColumns;
  if (walk.fill == 0)
    readZeros(block + unit.rows * walk.unitColumns * size, below * size);
  else
    fill(unit.rows, 0, below);
  for (uint32_t row = 0; row < unit.rows && !walk.hasGaps && unit.columns % kSide != 0; ++row)
    fill(row, unit.columns, kSide - unit.columns % kSide);
}

/// Columns `begin` to `end` of a row, where the piece skips or repeats elements.
__attribute__((noinline)) void pickRow(RunReader& reader, const Source& source, uint32_t size,
                                       uint32_t origin, uint32_t begin, uint32_t end, uint32_t to) {
  const Axis& axis = source.columns();
  for (uint32_t column = begin; column < end;) {
    const uint32_t steps = axis.steps(column);
    const auto [row, within] = source.cellAt(origin + steps * axis.stride);
    const auto [address, inPage] = source.pages.element(row, within, size);
    uint32_t reach =
        std::min({source.piece.rowCells - within, inPage, RunReader::kSpanBytes >> (size / 2)});
    if (axis.stride > 1)
      reach = (reach - 1) / axis.stride + 1;
    const uint32_t phase = axis.divisor == 1 ? 0 : (column - axis.begin) % axis.divisor;
    const uint64_t available =
        uint64_t{std::min(reach, axis.period - steps)} * axis.divisor - phase;
    const uint32_t count = std::min<uint64_t>(end - column, available);
    reader.stage(address, source.pages.alignmentMask(),
                 {to + (column - begin) * size, count, axis.stride, axis.divisor, phase});
    column += count;
  }
}

/// The same `bytes` of several pages, from `offset` on.
__attribute__((noinline)) void readStack(const Source& source, uint32_t page, const uint32_t* named,
                                         uint32_t rows, uint32_t offset, uint32_t bytes,
                                         uint32_t here, uint32_t pitch) {
  const Pages& pages = source.pages;
  if (named)
    pages.readNamed(page, named, rows, offset, bytes, here, pitch);
  else
    pages.forEachPage(page, source.rowStep.row, rows, offset, bytes, here, pitch,
                      pages.inDram() ? ownTurn() : 0, kRead);
}

/// The same columns of several rows, which lie `pitch` elements apart from `to`.
void readRows(RunReader& reader, const Source& source, uint32_t size, Source::Rows rows,
              const uint32_t* named, uint32_t begin, uint32_t end, uint32_t to, uint32_t pitch) {
  const Axis& axis = source.columns();
  const uint32_t width = source.piece.rowCells;
  if ((axis.stride != 1 || axis.divisor != 1) && end - begin != 1) {
    const uint32_t step = source.rowStep.row * width + source.rowStep.column;
    for (uint32_t i = 0; i < rows.count; ++i)
      pickRow(reader, source, size, rows.origin + i * step + (named ? named[i] * width : 0), begin,
              end, to + i * pitch * size);
    return;
  }
  const uint32_t mask = source.pages.alignmentMask();
  for (uint32_t column = begin; column < end;) {
    const uint32_t steps = axis.steps(column);
    const uint32_t count = std::min(end - column, axis.period - steps);
    const Source::Cell first = source.cellAt(rows.origin + steps * axis.stride);
    const uint32_t here = to + (column - begin) * size;
    if (source.stacks(first, rows.count, count) &&
        source.pages.isDirect<true>(first.column * size, here, pitch * size))
      readStack(source, first.row, named, rows.count, first.column * size, count * size, here,
                pitch * size);
    else
      source.forEachRun(first, rows.count, count, here, pitch, size, named,
                        [&](uint64_t there, uint32_t to, uint32_t bytes) {
                          reader.readDense(there, mask, to, bytes);
                        });
    column += count;
  }
}

} // namespace

void kernel_main() {
  const auto walk = recordAt<Walk>(0);
  const uint32_t size = walk.elementBits / 8;
  assembleUnits(walk, [&](RunReader& reader, Source& source, const Unit& unit, uint32_t block,
                          const uint32_t* named) {
    fillRest(walk, unit, block);
    source.forEachPatch(
        walk, unit, [&](Source::Rows rows, uint32_t top, uint32_t begin, uint32_t end) {
          readRows(reader, source, size, rows, named ? named + top : nullptr, begin, end,
                   block + (top * walk.unitColumns + begin - unit.left) * size, walk.unitColumns);
        });
    reader.finish();
  });
}
