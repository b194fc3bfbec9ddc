// Writes each unit to the output, as tiles or as parts of rows. One piece says where each of its
// cells goes.

#include "walk.h"

#include <cstring>

namespace {

/// Writes a run whose two addresses may differ in alignment, which the NoC does not allow.
class RunWriter {
public:
  FORCE_INLINE void write(uint32_t from, uint64_t to, uint32_t bytes) {
    if (((from ^ static_cast<uint32_t>(to)) & kMask) == 0) {
      noc_async_write(from, to, bytes);
      return;
    }
    for (uint32_t done = 0; done < bytes; done += kSpanBytes)
      stage(from + done, to + done, std::min(kSpanBytes, bytes - done));
  }

private:
  static constexpr uint32_t kMask = L1_ALIGNMENT - 1;
  static constexpr uint32_t kSpanBytes = kStagingBytes / 2;

  __attribute__((noinline)) void stage(uint32_t from, uint64_t to, uint32_t bytes) {
    if (used + kMask + bytes > kStagingBytes) {
      noc_async_writes_flushed();
      used = 0;
    }
    used += (static_cast<uint32_t>(to) - used) & kMask;
    const uint32_t staged = get_write_ptr(kWriterStagingBuffer) + used;
    memcpy(reinterpret_cast<void*>(staged), reinterpret_cast<const void*>(from), bytes);
    noc_async_write(staged, to, bytes);
    used += bytes;
  }

  uint32_t used = 0;
};

void writeTiles(const Walk& walk, const Unit& unit, const Source& box, uint32_t block) {
  const uint32_t bytes = tileBytes(walk);
  const uint32_t first = box.rowsFrom(unit.band, 1).origin + unit.left / kSide;
  for (uint32_t i = 0; i < tilesIn(unit.columns); ++i)
    noc_async_write(block + i * bytes, box.pages.address(first + i), bytes);
}

void writeRows(const Walk& walk, const Unit& unit, Source& box, uint32_t block, RunWriter& writer) {
  const uint32_t size = walk.elementBits / 8;
  const uint32_t stride = box.columns().stride;
  const uint32_t count = stride == 1 ? unit.columns : 1;
  box.forEachPatch(walk, unit, [&](Source::Rows rows, uint32_t top, uint32_t begin, uint32_t end) {
    for (uint32_t column = begin; column < end; column += count)
      box.forEachRun<false>(
          box.cellAt(rows.origin + column * stride), rows.count, count,
          block + (top * walk.unitColumns + column - begin) * size, walk.unitColumns, size, nullptr,
          [&](uint64_t there, uint32_t here, uint32_t bytes) { writer.write(here, there, bytes); });
  });
}

} // namespace

void kernel_main() {
  const auto walk = recordAt<Walk>(0);
  Source box;
  box.forEachPiece(walk, [] {});
  RunWriter writer;
  forEachUnit(walk, [&](const Unit& unit) {
    cb_wait_front(walk.buffer, walk.pagesPerUnit);
    const uint32_t block = get_read_ptr(walk.buffer);
    if (walk.padsTiles)
      writeTiles(walk, unit, box, block);
    else
      writeRows(walk, unit, box, block, writer);
    noc_async_writes_flushed();
    cb_pop_front(walk.buffer, walk.pagesPerUnit);
  });
  noc_async_write_barrier();
}
