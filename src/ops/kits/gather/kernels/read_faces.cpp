// Assembles tiles from the rows of other tiles, where every column keeps its place in a face. Rows
// that follow one another in a face on both sides come in one transfer.

#include "runs.h"

namespace {

/// In elements, for a column at which a face begins.
constexpr uint32_t offsetInTile(uint32_t row, uint32_t column) {
  return (row & kFace) * kSide + (column & kFace) * kFace + row % kFace * kFace;
}

/// A row of a tiled source.
struct StoredRow {
  StoredRow(const Source& source, uint32_t row) : following(-1) {
    if (const uint32_t height = source.piece.matrixRows; height != 0) {
      const uint32_t matrix = row / height;
      following = (matrix + 1) * height - row;
      row += matrix * (tilesIn(height) * kSide - height);
    }
    firstTile = row / kSide * source.pages.pagesPerRow();
    inTile = row % kSide;
  }

  uint32_t following; ///< In its matrix, with itself.
  uint32_t firstTile;
  uint32_t inTile;
};

/// Columns `begin` to `end` of the unit, from row `top` of its tiles at `block`.
void readPatch(RunReader& reader, const Source& source, uint32_t size, Source::Rows rows,
               const uint32_t* named, uint32_t top, uint32_t begin, uint32_t end, uint32_t block) {
  const uint32_t mask = source.pages.alignmentMask();
  const bool adjacent = source.rowStep.row == 1 && source.rowStep.column == 0;
  Source::Cell first = source.cellAt(rows.origin);
  for (const uint32_t last = top + rows.count; top < last;) {
    Source::Cell cell = {first.row + (named ? named[top] : 0), first.column};
    StoredRow stored(source, cell.row);
    const uint32_t count = !adjacent ? 1
                                     : std::min({last - top, stored.following, kFace - top % kFace,
                                                 kFace - stored.inTile % kFace});
    uint64_t tile = 0;
    for (uint32_t column = begin; column < end;) {
      if (cell.column == source.piece.rowCells) {
        cell = {cell.row + 1, 0};
        stored = StoredRow(source, cell.row);
      }
      if (column == begin || cell.column % kSide == 0)
        tile = source.pages.address(stored.firstTile + cell.column / kSide);
      const bool both =
          count == kFace && (cell.column | column) % kSide == 0 && column + kFace < end;
      const uint32_t columns = both ? kSide : kFace;
      reader.readDense(tile + offsetInTile(stored.inTile, cell.column) * size, mask,
                       block + (column / kSide * kSide * kSide + offsetInTile(top, column)) * size,
                       count * columns * size);
      column += columns;
      cell.column += columns;
    }
    top += count;
    first.row += count - 1;
    source.advance(first);
  }
}

} // namespace

void kernel_main() {
  const auto walk = recordAt<Walk>(0);
  const uint32_t size = walk.elementBits / 8;
  assembleUnits(walk, [&](RunReader& reader, Source& source, const Unit& unit, uint32_t block,
                          const uint32_t* named) {
    if (walk.hasGaps)
      fillGaps(walk, block, tilesIn(unit.columns) * kSide * kSide);
    source.forEachPatch(walk, unit,
                        [&](Source::Rows rows, uint32_t top, uint32_t begin, uint32_t end) {
                          rows.origin += begin - source.columns().begin;
                          readPatch(reader, source, size, rows, named, top, begin - unit.left,
                                    end - unit.left, block);
                        });
    const Padding padding(walk, unit, block);
    if (padding.exists())
      padding.startClearing();
    reader.finish();
    if (padding.exists())
      padding.fillRest();
  });
}
