// Runs commands, but leaves out copies that nobody can tell from reading the original.
//
// Most tiles go from a tensor that nothing writes to a circular buffer, are read there by the FPU,
// and are overwritten. Such a copy is only noted, and the FPU reads the tensor. It is made after
// all when anything else touches its bytes. The notes of some bytes need the same exclusion
// between threads as the bytes themselves.
#pragma once

#include "support/host/Memory.h"
#include "tensix/data/Command.h"

#include <span>

namespace tw::tensix {

class LazyCopies {
public:
  /// Copies are noted in pieces of this size, counted from the start of the first area.
  static constexpr size_t kPieceBytes = 2048;

  /// Where the circular buffers of each core lie.
  struct Areas {
    std::byte* first = nullptr;
    size_t stride = 0;
    size_t bytes = 0;
  };

  /// The areas of one launch must lie within `span` bytes.
  explicit LazyCopies(size_t span) : noteMemory((span / kPieceBytes + 1) * sizeof(Note)) {}

  /// No copy may be pending.
  void cover(const Areas& newAreas, uint32_t count);

  /// Any command but `Await`.
  void run(const Command& command);
  /// Has the host fetch what a command will need, since pages are too short for it to notice.
  void prefetch(const Command& command) const;

  /// Makes the pending copies to an area.
  void complete(uint32_t area);
  /// Drops them, which leaves older bytes there.
  void forget(uint32_t area);

private:
  using Note = const std::byte*; ///< Where a piece's contents are; null if in the piece.

  Note* notes() const { return reinterpret_cast<Note*>(noteMemory.data()); }
  size_t offsetOf(const std::byte* at) const {
    return reinterpret_cast<uintptr_t>(at) - reinterpret_cast<uintptr_t>(areas.first);
  }
  std::span<Note> notesOf(const std::byte* at, size_t bytes) const;
  /// Null unless the whole range is pending, from one place.
  const std::byte* originalOf(const std::byte* at, size_t bytes) const;
  const std::byte* forReading(const std::byte* at, size_t bytes);
  /// Makes the copies that touch a range, but drops those that lie within it if it is `replaced`.
  void settle(const std::byte* at, size_t bytes, bool replaced = false);
  void copy(Command command);

  host::Memory noteMemory;
  Areas areas;
  size_t extent = 0;
};

} // namespace tw::tensix
