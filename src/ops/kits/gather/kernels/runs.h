// Reads runs of elements to any address.
//
// The NoC puts a run straight in place if it is dense and its two addresses agree in alignment. Any
// other lands in a staging area, from which it is copied or its elements are picked.
#pragma once

#include "walk.h"

#include "api/debug/assert.h"

#include <algorithm>
#include <array>
#include <cstring>

/// Element `i` of `count` is the one `(phase + i) / divisor * stride` elements into the source.
struct Run {
  uint32_t to;
  uint32_t count;
  uint32_t stride;
  uint32_t divisor;
  uint32_t phase;

  bool isDense() const { return count == 1 || (stride == 1 && divisor == 1); }
  uint32_t span() const { return isDense() ? count : (phase + count - 1) / divisor * stride + 1; }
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

  FORCE_INLINE void readDense(uint64_t source, uint32_t alignmentMask, uint32_t to,
                              uint32_t bytes) {
    if (((static_cast<uint32_t>(source) ^ to) & alignmentMask) == 0) {
      noc_async_read(source, to, bytes);
      return;
    }
    for (uint32_t done = 0; done < bytes; done += kSpanBytes)
      stage(source + done, alignmentMask,
            {to + done, std::min(kSpanBytes, bytes - done) >> (elementBytes / 2), 1, 1, 0});
  }

  __attribute__((noinline)) void stage(uint64_t source, uint32_t alignmentMask, const Run& run) {
    const auto low = static_cast<uint32_t>(source);
    const uint32_t bytes = run.span() * elementBytes;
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
      if (run.isDense() && ((from ^ run.to) & (L1_ALIGNMENT - 1)) == 0)
        noc_async_read(get_noc_addr(from), run.to, run.count * elementBytes);
      else if (run.isDense())
        memcpy(reinterpret_cast<void*>(run.to), reinterpret_cast<const void*>(from),
               run.count * elementBytes);
      else if (elementBytes == 4)
        pick<uint32_t>(run, from);
      else if (elementBytes == 2)
        pick<uint16_t>(run, from);
      else
        pick<uint8_t>(run, from);
    }
    if (count != 0)
      noc_async_read_barrier();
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
  std::array<Staged, 16> staged; // A longer list would not fit the stack.
};

/// The rows of the source that a tensor of indices names.
class NamedRows {
public:
  /// Null if there are no indices. No run may be staged.
  const uint32_t* of(const Walk& walk, const Unit& unit, Source& source) {
    if (walk.tensor == 0)
      return nullptr;
    if (unit.firstRow != firstRow)
      lookUp(walk, unit, source);
    return rows;
  }

private:
  void lookUp(const Walk& walk, const Unit& unit, Source& table) {
    firstRow = unit.firstRow;
    const Pages pages(walk.tensor);
    const auto indices = recordAt<Indices>(walk.tensor - kWordsOf<Indices>);
    uint32_t row = firstRow / indices.perRow;
    uint32_t column = firstRow - row * indices.perRow;
    uint32_t next = get_write_ptr(kStagingBuffer);
    for (uint32_t i = 0; i < unit.rows;) {
      const auto [source, inPage] = pages.element(row, column, indices.bytes);
      const uint32_t count = std::min({unit.rows - i, inPage, indices.perRow - column});
      next += (static_cast<uint32_t>(source) - next) & pages.alignmentMask();
      noc_async_read(source, next, count * indices.bytes);
      for (const uint32_t end = i + count; i < end; ++i, next += indices.bytes)
        rows[i] = next;
      column += count;
      if (column == indices.perRow) {
        column = 0;
        ++row;
      }
    }
    table.prepare(walk); // While they are on their way.
    noc_async_read_barrier();
    for (uint32_t i = 0; i < unit.rows; ++i) {
      uint32_t bits = indices.bytes == 4   ? *reinterpret_cast<const uint32_t*>(rows[i])
                      : indices.bytes == 2 ? *reinterpret_cast<const uint16_t*>(rows[i])
                                           : *reinterpret_cast<const uint8_t*>(rows[i]);
      if (indices.areFloats) // A bfloat16 is the upper half of a float32.
        bits = __builtin_bit_cast(float, bits << (32 - 8 * indices.bytes));
      ASSERT(bits < indices.limit); // An index names a row of the table.
      rows[i] = bits;
    }
  }

  uint32_t firstRow = -1;
  uint32_t rows[kMostUnitRows];
};

/// The loop of a reader that puts units together from runs. `assemble(reader, source, unit, block,
/// named)` starts the reads of a unit, and finishes them.
template <typename Assemble>
void assembleUnits(const Walk& walk, Assemble assemble) {
  RunReader reader(walk.elementBits / 8);
  Source source;
  NamedRows indices;
  forEachUnit(walk, [&](const Unit& unit) {
    const uint32_t* named = indices.of(walk, unit, source);
    cb_reserve_back(walk.buffer, walk.pagesPerUnit);
    assemble(reader, source, unit, get_write_ptr(walk.buffer), named);
    cb_push_back(walk.buffer, walk.pagesPerUnit);
  });
}
