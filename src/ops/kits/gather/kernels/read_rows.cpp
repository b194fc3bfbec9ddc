// Assembles the rows of each unit from row-major sources.
//
// A row is made of runs, each of which comes from one row of a source. The NoC puts a run straight
// in place if it is dense and its two addresses agree in alignment. Any other lands in a staging
// area, from which the processor picks its elements.

#include "padding.h"
#include "walk.h"

#include <algorithm>
#include <array>

namespace {

/// Element `i` of `count` is the one `(phase + i) / divisor * stride` elements into the source.
struct Run {
  uint32_t to;
  uint32_t count;
  uint32_t stride = 1;
  uint32_t divisor = 1;
  uint32_t phase = 0;

  bool isDense() const { return count == 1 || (stride == 1 && divisor == 1); }
  uint32_t span() const { return (phase + count - 1) / divisor * stride + 1; }
};

template <typename Element>
void pick(const Run& run, uint32_t from) {
  const auto* source = reinterpret_cast<const Element*>(from);
  auto* target = reinterpret_cast<Element*>(run.to);
  for (uint32_t i = 0, phase = run.phase; i < run.count; source += run.stride, phase = 0) {
    const Element element = *source;
    for (; phase < run.divisor && i < run.count; ++phase)
      target[i++] = element;
  }
}

class RunReader {
public:
  /// The most that one run may span.
  static constexpr uint32_t kSpanBytes = kStagingBytes / 2;

  explicit RunReader(uint32_t elementBytes)
      : elementBytes(elementBytes), staging(get_write_ptr(kStagingBuffer)), next(staging) {}

  void read(uint64_t source, uint32_t alignmentMask, const Run& run) {
    const auto low = static_cast<uint32_t>(source);
    const uint32_t bytes = run.span() * elementBytes;
    if (run.isDense() && ((low ^ run.to) & alignmentMask) == 0) {
      noc_async_read(source, run.to, bytes);
      return;
    }
    if (count == staged.size() || next + alignmentMask + bytes > staging + kStagingBytes)
      finish();
    const uint32_t from = next + ((low - next) & alignmentMask);
    noc_async_read(source, from, bytes);
    next = from + bytes;
    staged[count++] = {run, from};
  }

  /// Returns when all runs are in place.
  void finish() {
    noc_async_read_barrier();
    for (uint32_t i = 0; i < count; ++i) {
      const auto& [run, from] = staged[i];
      if (run.isDense())
        memcpy(reinterpret_cast<void*>(run.to), reinterpret_cast<const void*>(from),
               run.count * elementBytes);
      else if (elementBytes == 4)
        pick<uint32_t>(run, from);
      else if (elementBytes == 2)
        pick<uint16_t>(run, from);
      else
        pick<uint8_t>(run, from);
    }
    count = 0;
    next = staging;
  }

private:
  struct Staged {
    Run run;
    uint32_t from;
  };

  const uint32_t elementBytes;
  const uint32_t staging;
  uint32_t next;
  uint32_t count = 0;
  std::array<Staged, kMostUnitRows> staged;
};

/// The rows of the source that a tensor of indices names for a unit.
void lookUp(const Walk& walk, const Unit& unit, uint32_t* rows) {
  const Pages indices(walk.tensor);
  const uint32_t staging = get_write_ptr(kStagingBuffer);
  for (uint32_t i = 0; i < unit.rows; ++i) {
    const uint32_t row = unit.firstRow + i;
    const uint64_t source =
        indices.element(row / walk.indicesPerRow, row % walk.indicesPerRow, walk.indexBytes).address;
    rows[i] = staging + i * DRAM_ALIGNMENT + source % DRAM_ALIGNMENT;
    noc_async_read(source, rows[i], walk.indexBytes);
  }
  noc_async_read_barrier();
  for (uint32_t i = 0; i < unit.rows; ++i) {
    uint32_t bits = 0;
    memcpy(&bits, reinterpret_cast<const void*>(rows[i]), walk.indexBytes);
    if (walk.indicesAreFloats) // A bfloat16 is the upper half of a float32.
      bits = __builtin_bit_cast(float, bits << (32 - 8 * walk.indexBytes));
    rows[i] = bits;
  }
}

/// Fills what the runs will not write: gaps, and the padding of tiles.
void fillRest(const Walk& walk, const Unit& unit, uint32_t block) {
  const uint32_t size = walk.elementBits / 8;
  const auto fill = [&](uint32_t row, uint32_t column, uint32_t count) {
    fillElements(block + (row * walk.unitColumns + column) * size, count, size, walk.fill);
  };
  if (walk.hasGaps)
    fill(0, 0, unit.rows * walk.unitColumns);
  if (!walk.padsTiles)
    return;
  fill(unit.rows, 0, (kSide - unit.rows) * walk.unitColumns);
  for (uint32_t row = 0; row < unit.rows && !walk.hasGaps && unit.columns % kSide != 0; ++row)
    fill(row, unit.columns, kSide - unit.columns % kSide);
}

/// Reads columns `begin` to `end` of a row to `to`.
void readRow(RunReader& reader, const Source& source, uint32_t size, uint32_t origin,
             uint32_t begin, uint32_t end, uint32_t to) {
  const Axis& axis = source.columns();
  for (uint32_t column = begin; column < end;) {
    const uint32_t steps = axis.steps(column);
    const uint32_t element = origin + steps * axis.stride;
    const uint32_t row = element / source.piece.rowCells;
    const uint32_t within = element - row * source.piece.rowCells;
    const auto [address, inPage] = source.pages.element(row, within, size);
    uint32_t reach = std::min({source.piece.rowCells - within, inPage, RunReader::kSpanBytes / size});
    if (axis.stride > 1)
      reach = (reach - 1) / axis.stride + 1;
    const uint32_t phase = axis.divisor == 1 ? 0 : (column - axis.begin) % axis.divisor;
    const uint64_t available =
        uint64_t{std::min(reach, axis.period - steps)} * axis.divisor - phase;
    const uint32_t count = std::min<uint64_t>(end - column, available);
    reader.read(address, source.pages.alignmentMask(),
                {to + (column - begin) * size, count, axis.stride, axis.divisor, phase});
    column += count;
  }
}

} // namespace

void kernel_main() {
  const auto walk = recordAt<Walk>(0);
  const uint32_t size = walk.elementBits / 8;
  RunReader reader(size);
  Source source;
  uint32_t namedRows[kMostUnitRows] = {};
  forEachUnit(walk, [&](const Unit& unit) {
    if (walk.tensor != 0)
      lookUp(walk, unit, namedRows);
    cb_reserve_back(walk.buffer, walk.pagesPerUnit);
    const uint32_t block = get_write_ptr(walk.buffer);
    fillRest(walk, unit, block);
    source.forEachPiece(walk, [&] {
      const uint32_t begin = std::max(unit.left, source.columns().begin);
      const uint32_t end = std::min(unit.left + unit.columns, source.columns().end);
      for (uint32_t row = 0; row < unit.rows && begin < end; ++row) {
        const uint32_t origin = source.originOf(unit.firstRow + row);
        if (origin != Source::kOutside)
          readRow(reader, source, size, origin + namedRows[row] * source.piece.rowCells, begin, end,
                  block + (row * walk.unitColumns + begin - unit.left) * size);
      }
    });
    reader.finish();
    cb_push_back(walk.buffer, walk.pagesPerUnit);
  });
}
