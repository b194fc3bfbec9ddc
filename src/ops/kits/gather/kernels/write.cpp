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

/// The addresses of a unit's pages, which are found while the unit is still on its way.
class Targets {
public:
  __attribute__((noinline)) void aim(const Pages& pages, uint32_t page, uint32_t step,
                                     uint32_t count, uint32_t offset, uint32_t bytes, uint32_t here,
                                     uint32_t pitch) {
    Target* next = targets;
    pages.forEachPage(
        page, step, count, offset, bytes, here, pitch, ownTurn(),
        [&](uint64_t there, uint32_t from, uint32_t size) { *next++ = {there, from, size}; });
    end = next;
  }

  void write() const {
    for (const Target *target = targets, *last = end; target != last; ++target)
      noc_async_write(target->here, target->there, target->bytes);
  }

private:
  struct Target {
    uint64_t there;
    uint32_t here;
    uint32_t bytes;
  };

  Target targets[kMostUnitRows];
  const Target* end;
};

void writeTiles(const Walk& walk, const Unit& unit, const Source& box, uint32_t block,
                Targets& targets) {
  const uint32_t step = box.columns().stride;
  const uint32_t first = box.rowsFrom(unit.band, 1).origin + unit.left / kSide * step;
  targets.aim(box.pages, first, step, tilesIn(unit.columns), 0, tileBytes(walk), block,
              tileBytes(walk));
  cb_wait_front(walk.buffer, walk.pagesPerUnit);
  targets.write();
}

void writeRows(const Walk& walk, const Unit& unit, Source& box, uint32_t block, Targets& targets,
               RunWriter& writer) {
  const uint32_t size = walk.elementBits / 8;
  const uint32_t pitch = walk.unitColumns;
  const uint32_t stride = box.columns().stride;
  const uint32_t count = stride == 1 ? unit.columns : 1;
  box.forEachPatch(walk, unit, [&](Source::Rows rows, uint32_t top, uint32_t begin, uint32_t end) {
    for (uint32_t column = begin; column < end; column += count) {
      const Source::Cell first = box.cellAt(rows.origin + column * stride);
      const uint32_t here = block + (top * pitch + column - begin) * size;
      const bool isStack = box.stacks(first, rows.count, count) &&
                           box.pages.isDirect<false>(first.column * size, here, pitch * size);
      if (isStack)
        targets.aim(box.pages, first.row, box.rowStep.row, rows.count, first.column * size,
                    count * size, here, pitch * size);
      if (top == 0 && column == begin)
        cb_wait_front(walk.buffer, walk.pagesPerUnit);
      if (isStack)
        targets.write();
      else
        box.forEachRun(first, rows.count, count, here, pitch, size, nullptr,
                       [&](uint64_t there, uint32_t from, uint32_t bytes) {
                         writer.write(from, there, bytes);
                       });
    }
  });
}

} // namespace

void kernel_main() {
  const auto walk = recordAt<Walk>(0);
  Source box;
  box.prepare(walk);
  Targets targets;
  RunWriter writer;
  forEachUnit(walk, [&](const Unit& unit) {
    const uint32_t block = get_read_ptr(walk.buffer);
    if (walk.padsTiles)
      writeTiles(walk, unit, box, block, targets);
    else
      writeRows(walk, unit, box, block, targets, writer);
    noc_async_writes_flushed();
    cb_pop_front(walk.buffer, walk.pagesPerUnit);
  });
  noc_async_write_barrier();
}
