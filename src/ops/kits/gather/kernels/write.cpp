// Writes each unit to the output, as tiles or as parts of rows. If the output is a box of a larger
// tensor, one piece says where each of its cells goes.

#include "walk.h"

#include <cstring>

namespace {

/// Writes a run whose two addresses may differ in alignment, which the NoC does not allow.
class RunWriter {
public:
  void write(uint32_t from, uint64_t to, uint32_t bytes) {
    constexpr uint32_t kMask = L1_ALIGNMENT - 1;
    const auto low = static_cast<uint32_t>(to);
    if (((from ^ low) & kMask) != 0) {
      if (used + kMask + bytes > kStagingBytes) {
        noc_async_writes_flushed();
        used = 0;
      }
      used += (low - used) & kMask;
      const uint32_t staged = get_write_ptr(kWriterStagingBuffer) + used;
      memcpy(reinterpret_cast<void*>(staged), reinterpret_cast<const void*>(from), bytes);
      from = staged;
      used += bytes;
    }
    noc_async_write(from, to, bytes);
  }

private:
  uint32_t used = 0;
};

void writeTiles(const Walk& walk, const Unit& unit, const Source& box, const Pages& output) {
  const uint32_t bytes = tileBytes(walk);
  const uint32_t block = get_read_ptr(walk.buffer);
  const uint32_t origin =
      walk.pieces == 0 ? unit.band * tilesIn(walk.width) : box.originOf(unit.band);
  for (uint32_t i = 0; i < tilesIn(unit.columns); ++i)
    noc_async_write(block + i * bytes, output.address(origin + unit.left / kSide + i), bytes);
}

void writeRows(const Walk& walk, const Unit& unit, const Source& box, const Pages& output,
               RunWriter& writer) {
  const uint32_t size = walk.elementBits / 8;
  const uint32_t step = walk.pieces == 0 ? 1 : std::max<uint32_t>(box.columns().stride, 1);
  const uint32_t block = get_read_ptr(walk.buffer);
  for (uint32_t i = 0; i < unit.rows; ++i) {
    uint32_t row = unit.firstRow + i;
    uint32_t left = unit.left * step;
    if (walk.pieces != 0) {
      const uint32_t origin = box.originOf(row);
      row = origin / box.piece.rowCells;
      left += origin - row * box.piece.rowCells;
    }
    for (uint32_t done = 0; done < unit.columns;) {
      const auto [address, inPage] = output.element(row, left + done * step, size);
      const uint32_t count = step == 1 ? std::min(inPage, unit.columns - done) : 1;
      writer.write(block + (i * walk.unitColumns + done) * size, address, count * size);
      done += count;
    }
  }
}

} // namespace

void kernel_main() {
  const auto walk = recordAt<Walk>(0);
  const Pages output(walk.tensor);
  Source box;
  box.forEachPiece(walk, [] {});
  RunWriter writer;
  forEachUnit(walk, [&](const Unit& unit) {
    cb_wait_front(walk.buffer, walk.pagesPerUnit);
    if (walk.padsTiles)
      writeTiles(walk, unit, box, output);
    else
      writeRows(walk, unit, box, output, writer);
    noc_async_writes_flushed();
    cb_pop_front(walk.buffer, walk.pagesPerUnit);
  });
  noc_async_write_barrier();
}
